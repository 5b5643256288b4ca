"""All that a reader knows of a cohort, as an integer program whose unknowns are numbers of people."""

from itertools import combinations, product

import numpy as np
from scipy import sparse
from scipy.optimize import LinearConstraint, milp

MODELS = ("first", "second")
THRESHOLD = 0.5
NEVER = 4
"""The year of onset of a case who does not progress. Other people have 0."""
CASE, CONTROL, KNOWN = {"mci"}, {"unimpaired"}, {"mci", "unimpaired"}
POSITIVE, NEGATIVE, SCORED = {"+"}, {"-"}, {"+", "-"}
_TRAITS = {"site": ("a", "b", "c"), "sex": ("female", "male"), "amyloid": ("yes", "no", "")}
_ONSETS = range(1, NEVER + 1)


class Cohort:
    """The unknowns cross diagnosis, onset and both results with one more trait at a time, as the reports do.

    `cuts` are the scores at which each model's report divides people.
    """

    def __init__(self, cuts):
        self.cuts = {model: sorted({0.0, THRESHOLD, *cuts[model]} - {1.0}) for model in MODELS}
        self._traits = _TRAITS | {f"{model}_score": self.cuts[model] for model in MODELS}
        courses = [("", 0), ("unimpaired", 0), *(("mci", year) for year in _ONSETS)]
        kinds = [
            {"diagnosis": diagnosis, "onset": onset, "first": first, "second": second}
            for (diagnosis, onset), first, second in product(courses, "+-0", "+-0")
        ]
        cells = [
            kind | {"kind": number, "trait": trait, "level": str(level)}
            for number, kind in enumerate(kinds)
            for trait, levels in self._traits.items()
            for level in levels
            if _is_possible(kind, trait, level)
        ]
        self._columns = {name: np.array([cell[name] for cell in cells]) for name in cells[0]}
        self._rows, self._bounds = [], []
        for number, trait in product(range(len(kinds)), list(self._traits)[1:]):
            whole = self.count(kind={number}, **{trait: self._traits[trait]})
            self.equal(whole - self.count(kind={number}), 0)

    def count(self, **levels):
        """Return the sum of unknowns that counts the people who have one of these levels of each attribute."""
        (trait,) = levels.keys() & self._traits.keys() or {"site"}
        chosen = self._columns["trait"] == trait
        for name, allowed in levels.items():
            if name == trait:
                chosen &= np.isin(self._columns["level"], [str(level) for level in allowed])
            else:
                chosen &= np.isin(self._columns[name], list(allowed))
        return chosen.astype(np.int32)

    def scoring(self, model, low, high=1.0):
        """Return the levels of those who score from `low` up to `high`."""
        return {model: SCORED, f"{model}_score": [cut for cut in self.cuts[model] if low <= cut < high]}

    def between(self, total, low, high):
        self._rows.append(total)
        self._bounds.append((low, high))

    def equal(self, total, value):
        self.between(total, value, value)

    def least(self, total):
        """Return numbers of people that agree with all that is known, and make a sum as small as it can be."""
        known = LinearConstraint(sparse.csr_array(np.array(self._rows)), *np.array(self._bounds).T)
        found = milp(total, integrality=1, constraints=known)
        assert found.success, f"The published counts were misread, or contradict each other: {found.message}"
        return found.x.round().astype(np.int32)

    def pinned(self, limit):
        """Return each count from 1 to under `limit` that has only one possible value, by its description."""
        questions = list(self._questions())
        sums = sparse.csr_array(np.array([self.count(**levels) for levels in questions]))
        values = sums @ self.least(np.zeros(sums.shape[1]))
        suspects = np.flatnonzero((values > 0) & (values < limit))
        random, weights, unmoved = np.random.default_rng(0), 0, 0
        # If a random mix of counts can be neither lowered nor raised, none of them can change.
        while len(suspects) and unmoved < 2:
            weights = -weights if unmoved else random.integers(1, 50, len(suspects))
            is_same = sums[suspects] @ self.least(weights @ sums[suspects]) == values[suspects]
            suspects, unmoved = suspects[is_same], unmoved + 1 if is_same.all() else 0
        return {_described(questions[index]): int(values[index]) for index in suspects}

    def _questions(self):
        diagnoses = [{}, *({"diagnosis": levels} for levels in (CASE, CONTROL, KNOWN, {""}))]
        results = [[{}, *({model: levels} for levels in (POSITIVE, NEGATIVE, SCORED, {"0"}))] for model in MODELS]
        onsets = [{"onset": set(range(*span))} for span in combinations(range(1, NEVER + 2), 2)]
        traits = [{}, *onsets, *({name: {level}} for name, levels in _TRAITS.items() for level in levels)]
        for diagnosis, first, second, trait in product(diagnoses, *results, traits):
            yield diagnosis | first | second | trait
        for model in MODELS:
            for span, people in product(combinations([*self.cuts[model], 1.0], 2), [*diagnoses, {"onset": {1, 2}}]):
                yield people | self.scoring(model, *span)


def _is_possible(kind, trait, level):
    if not trait.endswith("_score"):
        return True
    result = kind[trait.removesuffix("_score")]
    return level == 0 if result == "0" else (level >= THRESHOLD) == (result == "+")


def _described(levels):
    return ", ".join(f"{name}={'|'.join(map(str, sorted(allowed)))}" for name, allowed in levels.items())
