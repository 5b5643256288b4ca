// The arithmetic of `cohortex amyloid`.

const model = JSON.parse(document.getElementById("model").textContent);

class Refusal extends Error {}

// The trees were grown on single-precision columns.
function encode(predictors, person) {
  return predictors.flatMap(({ name, kind, indicated }) =>
    kind === "category" ? indicated.map((level) => Number(person[name] === level)) : Math.fround(person[name]),
  );
}

function votes({ predictors, trees: { roots, left, right, column, threshold, share } }, person) {
  const inputs = encode(predictors, person);
  return roots.map((node) => {
    while (left[node] !== node) node = inputs[column[node]] <= threshold[node] ? left[node] : right[node];
    return share[node];
  });
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

// Each leaf was shifted by up to `model.largestShift`, which can take it past 0 or 1.
const clamped = (probability) => Math.min(Math.max(probability, 0), 1);
const probabilityOf = (algorithm, person) => clamped(mean(votes(algorithm, person)));
const isPositive = (probability) => probability >= model.threshold;

function quantile(sorted, share) {
  const position = share * (sorted.length - 1);
  const below = sorted[Math.floor(position)];
  return below + (sorted[Math.ceil(position)] - below) * (position % 1);
}

function summary(algorithm, person) {
  const sorted = votes(algorithm, person).sort((a, b) => a - b);
  const centre = mean(sorted);
  const squares = sorted.reduce((sum, vote) => sum + (vote - centre) ** 2, 0);
  const varianceOfShifts = model.largestShift ** 2 / 3;
  const sd = Math.sqrt(Math.max(squares / (sorted.length - 1) - varianceOfShifts, 0));
  const [q25, q75] = [0.25, 0.75].map((share) => clamped(quantile(sorted, share)));
  return { probability: clamped(centre), sd, q25, q75 };
}

function covers({ ages, youngest }, years) {
  return youngest ? years >= youngest : years >= ages[0] && years <= ages[1];
}

function recallZ(norms, raw, age, male, education) {
  const years = Math.floor(age);
  const regression = norms.regressions.immediate;
  if (regression && covers(regression, years)) {
    const nearestAge = Math.min(Math.max(age, regression.ages[0]), regression.ages[1] + 1);
    const earned = Object.entries(regression.scaled_scores).filter(([least]) => raw >= Number(least));
    const scaled = Math.max(...earned.map(([, score]) => score));
    const [constant, linear, square, sex, schooling] = regression.coefficients;
    const expected = constant + linear * nearestAge + square * nearestAge ** 2 + sex * male + schooling * education;
    return (scaled - expected) / regression.residual_sd;
  }
  const band = norms.bands.find((each) => each.measure === "immediate" && years >= each.age_from && years <= each.age_to);
  if (!band) throw new Refusal("These norms do not cover this age. Give a z-score instead.");
  return (raw - band.mean) / band.sd;
}
