"""The paper's tables and figures."""

from cohortex import Evidence, Section
from cohortex_amyloid_trees.report.maps import map_section
from cohortex_amyloid_trees.report.people import people_section
from cohortex_amyloid_trees.report.projection import projection_section
from cohortex_amyloid_trees.report.robustness import robustness_section
from cohortex_amyloid_trees.report.validation import validation_section
from cohortex_amyloid_trees.scorer import AmyloidTrees


def sections(scorer: AmyloidTrees, evidence: Evidence) -> list[Section]:
    makers = (people_section, map_section, validation_section, robustness_section, projection_section)
    return [make(scorer, evidence) for make in makers]
