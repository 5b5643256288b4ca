# Rscript outcomes_speed.R JOB TABLE ROUNDS
# Prints the least CPU seconds that a job took, and one figure of its answer. outcomes_speed.py runs this.
suppressPackageStartupMessages({
  library(survival)
  library(prodlim)
  library(riskRegression)
  library(lme4)
})
data.table::setDTthreads(1)
arguments <- commandArgs(trailingOnly = TRUE)
rows <- as.data.frame(data.table::fread(arguments[2], stringsAsFactors = TRUE))
horizons <- c(5, 10)

jobs <- list(
  Score = function() {
    risks <- list(first = cbind(rows$first, rows$first), second = cbind(rows$second, rows$second))
    judged <- Score(risks, Hist(years, event) ~ 1, data = rows, times = horizons, cause = 1,
                    metrics = c("auc", "brier"), cens.model = "km", se.fit = TRUE)
    judged$AUC$score$AUC[1]
  },
  CSC = function() {
    models <- CSC(Hist(years, event) ~ first + second + age + sex, data = rows)
    mean(predictRisk(models, newdata = rows, times = horizons, cause = 1)[, 1])
  },
  lmer = function() {
    model <- lmer(outcome ~ score * years + age + sex + (years | person), data = rows)
    fixef(model)[["score:years"]]
  }
)

least <- Inf
for (round in seq_len(as.integer(arguments[3]))) {
  spent <- system.time(figure <- jobs[[arguments[1]]]())
  least <- min(least, spent[["user.self"]] + spent[["sys.self"]])
}
cat(sprintf("%.4f %.10f\n", least, figure))
