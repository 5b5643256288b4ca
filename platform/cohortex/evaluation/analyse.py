"""Make every analysis that an evaluation asks for and its columns allow."""

import numpy as np
import polars as pl

from cohortex.evaluation import association, bayesian, discovery
from cohortex.evaluation.analysis import Analysis, Ledger
from cohortex.evaluation.discrimination import discriminate
from cohortex.evaluation.flags import report_flags
from cohortex.evaluation.results import Histogram, Results
from cohortex.evaluation.sites import assess_sites
from cohortex.evaluation.uncertainty import assess_uncertainty
from cohortex.formatting import SMALLEST_COUNT


def analyse(analysis: Analysis, results: Results) -> Ledger:
    """Fill in `results`, and return them with the rows of `metrics` and `effects`."""
    ledger, wanted = Ledger(results), analysis.settings.analyses
    results.output, results.positives = analysis.output, int(analysis.is_positive.sum())
    results.judged = 0 if analysis.truth is None else analysis.truth.count()
    if len(analysis.score) >= SMALLEST_COUNT:
        results.histogram = _histogram(analysis)
    if analysis.truth is not None and analysis.truth.count() and {"discrimination", "calibration"} & set(wanted):
        discriminate(analysis, analysis.truth, ledger)
        assess_sites(analysis, analysis.truth, ledger)
    report_flags(analysis, results)
    if analysis.sd is not None and analysis.sd.count() and "uncertainty" in wanted:
        assess_uncertainty(analysis, analysis.sd, ledger)

    kinds = {
        "groups": (bayesian.compare_groups, analysis.outcomes, bayesian.group_method),
        "piecewise": (bayesian.fit_piecewise, analysis.graded, bayesian.piecewise_method),
        "association": (association.associate, analysis.graded, association.association_method),
    }
    chosen = [kind for name, kind in kinds.items() if name in wanted and kind[1]]
    fits = [(fit, measure) for fit, measures, _ in chosen for measure in measures]
    for done, (fit, measure) in enumerate(fits, start=1):
        fit(analysis, measure, ledger)
        analysis.progress(done / len(fits))
    results.methods += [method(analysis) for _, _, method in chosen]
    results.methods += [discovery.METHOD] if chosen else []
    return ledger


def _histogram(analysis: Analysis) -> Histogram:
    from matplotlib.ticker import MaxNLocator

    score, bins = analysis.score.to_numpy(), 20 if len(analysis.score) > 1000 else 10
    # Round edges, so that the outer ones are nobody's own score.
    bounds = (0, 1) if analysis.is_probability and score.max() > 0.1 else (score.min(), score.max())
    edges = np.asarray(MaxNLocator(bins, steps=[1, 2, 5, 10]).tick_values(*bounds))
    groups = {"people": np.ones(len(score), bool)}
    if (truth := analysis.truth) is not None and truth.dtype == pl.Boolean and truth.count():
        kinds = {"cases": True, "controls": False, "others": None}
        groups = {name: truth.eq_missing(kind).to_numpy() for name, kind in kinds.items()}
    counts = {name: np.histogram(score[rows], edges)[0].tolist() for name, rows in groups.items() if rows.any()}
    return Histogram(edges=edges.tolist(), counts=counts)
