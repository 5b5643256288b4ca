"""How well a score does once the differences between sites are taken away."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from cohortex.stats.delong import placements, with_logit_interval
from cohortex.stats.estimate import Estimate
from cohortex.stats.inputs import Column, Ints, binary, column, complete_rows, numbers


def auc_within_site(truth: ArrayLike, score: ArrayLike, site: ArrayLike) -> Estimate:
    """Return the AUC over only those pairs of a case and a control who come from one site.

    A score that only tells sites apart gets 0.5. Each pair counts alike, so larger sites count for more.

    Parameters
    ----------
    truth, score : array-like
        As for `auc`.
    site : array-like
        Each person's site, as text or numbers.

    Returns
    -------
    Estimate
        With the interval of `auc`. Its `n` counts the people at sites that have both cases and controls.
    """
    sites, labels, scores = complete_rows(column("site", site), binary("truth", truth), numbers("score", score))
    by_site = [placements(labels[rows] == 1, scores[rows]) for rows in _rows_by_site(sites) if np.ptp(labels[rows])]
    if not by_site:
        return Estimate.not_estimated(0, "no site has both cases and controls")
    pairs = sum(len(cases) * len(controls) for cases, controls in by_site)
    area = float(sum(cases.sum() * len(controls) for cases, controls in by_site) / pairs)

    # A person moves the area in proportion to the number of pairs that they are in.
    of_cases = np.concatenate([(cases - area) * len(controls) / pairs for cases, controls in by_site])
    of_controls = np.concatenate([(controls - area) * len(cases) / pairs for cases, controls in by_site])
    variance = sum(float(moves @ moves) * len(moves) / max(len(moves) - 1, 1) for moves in (of_cases, of_controls))
    is_case = np.repeat([True, False], [len(of_cases), len(of_controls)])
    return with_logit_interval(area, variance, is_case)


def _rows_by_site(sites: Column) -> Iterator[Ints]:
    return (np.flatnonzero(sites == name) for name in np.unique(sites))
