"""Cognitive tests. Instruments that are not comparable never share a name."""

from cohortex.dictionary.variable import Outcome, Variable

_LOWER = Outcome("cognition", worse="lower")
_HIGHER = Outcome("cognition", worse="higher")

VARIABLES = [
    Variable("mmse", "MMSE", (0, 30), outcome=Outcome("cognition", "lower", "skew_normal")),
    Variable("moca", "MoCA", (0, 30), outcome=_LOWER),
    Variable("cdr_global", "Global CDR", categories=(0.0, 0.5, 1.0, 2.0, 3.0)),
    Variable("cdr_sum", "CDR sum of boxes", (0, 18), outcome=Outcome("cognition", "higher", "skew_normal")),
    Variable("ravlt_immediate", "RAVLT immediate recall, trials 1 to 5", (0, 75), outcome=_LOWER),
    Variable("ravlt_short_delay", "RAVLT short delay, trial 6", (0, 15)),
    Variable("ravlt_long_delay", "RAVLT long delay", (0, 15)),
    Variable("recall_z", "Word-list recall z-score", (-8, 8)),
    Variable("recall_test", "The test behind `recall_z`", kind="text"),
    Variable("recall_norms", "The norms behind `recall_z`", kind="text"),
    Variable("animal_fluency", "Animals named in a minute", (0, 77), outcome=_LOWER),
    Variable("digit_symbol", "WAIS-R digit symbol", (0, 93), outcome=_LOWER),
    Variable("trails_a_s", "Trail making A time", (1, 600), "s"),
    Variable("trails_b_s", "Trail making B time", (1, 1000), "s", outcome=_HIGHER),
    Variable("fluid_intelligence", "Fluid intelligence", (0, 13), outcome=_LOWER),
]
