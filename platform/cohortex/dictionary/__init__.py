"""The harmonised variables. Checks, the store's columns, documentation and default evaluations all follow from here."""

from collections.abc import Mapping

from cohortex.dictionary import brain, cognition, health, people
from cohortex.dictionary.variable import Outcome, Variable

__all__ = ["BUILT_IN", "Dictionary", "Outcome", "Variable"]

Dictionary = Mapping[str, Variable]

BUILT_IN: Dictionary = {
    variable.name: variable for module in (people, cognition, health, brain) for variable in module.VARIABLES
}
