"""The words in which tables write categories, beyond those that the reader knows without a mapping."""

from typing import NamedTuple

from cohortex.tables.column import Scalar
from cohortex.tables.names import plain


def _meaning(value: Scalar, words: str) -> dict[str, Scalar]:
    return {word_key(word): value for word in words.split(", ")}


def word_key(cell: str) -> str:
    """Reduce a cell to its letters and digits, and to the sign that ends it, as in A+."""
    text = cell.strip().replace("ε", "e").replace("\u2212", "-")
    return plain(text) + (text[-1] if text.endswith(("+", "-")) else "")


_NEVER = "never, never smoked, never smoker, lifelong non-smoker"
_FORMER = "former, former smoker, ex, ex-smoker, past, past smoker, in the past, previous, previously, quit"
_CURRENT = "current, current smoker, currently"
_AD = (
    "AD, probable AD, possible AD, AD dementia, mild AD, moderate AD, severe AD, Alzheimer, Alzheimer's, "
    "Alzheimer disease, Alzheimer's disease, Alzheimer's dementia, Alzheimer's disease dementia, dementia due to AD, "
    "dementia (AD), DAT"
)
_DEGENERATIVE = (
    "DLB, LBD, Lewy body dementia, dementia with Lewy bodies, FTD, bvFTD, frontotemporal dementia, PDD, "
    "Parkinson's disease dementia"
)
_VASCULAR = "VaD, vascular dementia"
_UNIMPAIRED = (
    "NC, HC, CU, NL, NCI, control, controls, healthy, healthy control, normal control, cognitively normal, "
    "normal cognition, cognitively unimpaired, no cognitive impairment, SCD, SCI, SMC, subjective cognitive decline, "
    "subjective cognitive impairment, subjective memory complaints, gesund, Kontrolle, 正常"
)
_MCI = (
    "mild cognitive impairment, aMCI, naMCI, EMCI, LMCI, amnestic MCI, non-amnestic MCI, MCI due to AD, "
    "mild neurocognitive disorder, 轻度认知障碍"
)
_DEMENTIA = (
    "demented, mild dementia, moderate dementia, severe dementia, mixed dementia, other dementia, "
    "major neurocognitive disorder, Demenz, démence, demencia, 痴呆"
)

_YES_OR_NO = _meaning(True, "pos, si, sí, sim, 有") | _meaning(False, "neg, none, não, 无")
_WORDS = {
    "sex": _meaning("male", "men, männlich, Mann, homme, masculin, hombre, masculino, maschio, 男性")
    | _meaning("female", "women, w, weiblich, Frau, femme, féminin, mujer, femenino, feminino, femmina, vrouw, 女性"),
    "handedness": _meaning("right", "right-handed, rechts")
    | _meaning("left", "left-handed, links")
    | _meaning("both", "mixed, ambi"),
    "diagnosis": _meaning("unimpaired", _UNIMPAIRED)
    | _meaning("mci", _MCI)
    | _meaning("dementia", ", ".join((_DEMENTIA, _AD, _DEGENERATIVE, _VASCULAR))),
    "cause": _meaning("ad", f"{_AD}, MCI due to AD")
    | _meaning("other_degenerative", _DEGENERATIVE)
    | _meaning("other", _VASCULAR),
    "apoe4_carrier": _meaning(True, "carrier, e4 carrier, e4+, APOE4+, +, heterozygous, homozygous")
    | _meaning(False, "non-carrier, e4 non-carrier, e4-, APOE4-"),
    "amyloid_positive": _meaning(True, "positive, pos, +, A+, Aβ+, AB+, elevated")
    | _meaning(False, "negative, neg, A-, Aβ-, AB-, not elevated"),
    "married": _meaning(True, "married")
    | _meaning(False, "single, unmarried, never married, divorced, widowed, widow, widower, separated"),
    "current_smoker": _meaning(True, _CURRENT) | _meaning(False, f"{_NEVER}, {_FORMER}, non-smoker"),
    "ever_smoked": _meaning(True, f"{_CURRENT}, {_FORMER}, ever") | _meaning(False, _NEVER),
    "physically_inactive": _meaning(True, "inactive, sedentary") | _meaning(False, "active"),
    "diabetes": _meaning(True, "type 1, type 2, type I, type II, T1DM, T2DM, diabetic")
    | _meaning(False, "non-diabetic"),
}


class _Contrast(NamedTuple):
    """Words that are clear only beside another: "No dementia" may include MCI, unless the column has MCI too."""

    beside: str
    words: dict[str, Scalar]


_CONTRASTS = {
    "diagnosis": _Contrast(f"MCI, {_MCI}", _meaning("unimpaired", "no dementia, nondemented")),
    "amyloid_positive": _Contrast("+", _meaning(False, "-")),
    "apoe4_carrier": _Contrast("+", _meaning(False, "-")),
    "current_smoker": _Contrast(_FORMER, _meaning(True, "yes, smoker") | _meaning(False, "no")),
    "ever_smoked": _Contrast(_FORMER, _meaning(True, "yes, smoker") | _meaning(False, "no, non-smoker")),
}


def vocabulary(variable: str, present: set[str], *, answers_yes_or_no: bool) -> dict[str, Scalar]:
    """Return what words mean for a variable, by their `word_key`, in a column that has the `present` keys."""
    words = (_YES_OR_NO if answers_yes_or_no else {}) | _WORDS.get(variable, {})
    contrast = _CONTRASTS.get(variable)
    if contrast and not present.isdisjoint(_meaning(True, contrast.beside)):
        words |= contrast.words
    return words
