"""Find the brain features of a table, and tell from its header how they were measured."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Self

from cohortex.dictionary.brain import BRAIN_FEATURES, CORTICAL_FEATURES
from cohortex.dictionary.freesurfer_names import ENIGMA_NAMES, FREESURFER_NAMES, SYNTHSEG_NAMES
from cohortex.tables.column import Column, ColumnSpec, column
from cohortex.tables.names import Header, plain
from cohortex.tables.reader import Reader
from cohortex.tables.table import Table

# Early releases put the measure after the structure.
_FREESURFER = {
    variable: (*names, *(f"{name} VOLUME" for name in names if "_" not in name))
    for variable, names in FREESURFER_NAMES.items()
}
_ENIGMA_FEATURES = [name for variable, name in ENIGMA_NAMES.items() if variable != "etiv"]
_FEATURES = [*(name for variable in BRAIN_FEATURES for name in _FREESURFER[variable]), *_ENIGMA_FEATURES]
_SUBCORTICAL_FEATURES = [variable for variable in BRAIN_FEATURES if variable not in CORTICAL_FEATURES]
_FAILED_CHECK = "x"

# The first header of a table from aparcstats2table, such as lh.aparc.DKTatlas.thickness, in its plain spelling.
_APARC_HEADER = re.compile(r"[lr]haparc(?!a2009s)(.*?)(?:thickness|volume)")
_PARCELLATIONS = {
    "": {"pipeline": "freesurfer", "atlas": "desikan"},
    "dktatlas": {"pipeline": "freesurfer", "atlas": "dkt"},
    "dktatlas40": {"pipeline": "freesurfer", "atlas": "dkt"},
    "dktatlasmapped": {"pipeline": "fastsurfer", "atlas": "dkt"},
}
_DESTRIEUX_COLUMN = re.compile(r"(?i)[lr]h_(G|S|G.S|G_and_S)_\w.*_(thickness|volume)")


@dataclass(frozen=True)
class BrainColumns:
    """The columns of a table that bear FreeSurfer's, ENIGMA's or SynthSeg's name for a brain feature.

    Parameters
    ----------
    measures : dict
        The mapping of each brain feature that the table has, and of `etiv`.
    description : dict
        The `pipeline` and `atlas`, as far as the header tells them.
    """

    measures: dict[str, ColumnSpec] = field(default_factory=dict)
    description: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def are_in(header: Header) -> bool:
        """Tell whether a header names any brain feature. Pass it to `Reader.recognise`."""
        return any(name in header for name in _FEATURES)

    @classmethod
    def of(cls, table: Table, reader: Reader) -> Self:
        """Find a table's brain features, and leave a note about those that only look like them."""
        if any(map(_DESTRIEUX_COLUMN.fullmatch, table.columns)):
            reader.note(f"The Destrieux regions of {table.file} were not read: the cortical features are Desikan's.")
        if _is_synthseg_quality(table):
            return cls()
        if _is_synthseg(table):
            return cls(table.available(SYNTHSEG_NAMES), {"pipeline": "synthseg"})

        is_enigma = table.has(_ENIGMA_FEATURES)
        parcellations = {found[1] for name in table.columns if (found := _APARC_HEADER.fullmatch(plain(name)))}
        measures = table.available(_freesurfer_mapping(is_enigma=is_enigma))
        for what, variables in _look_alikes(table, parcellations).items():
            if not measures.keys().isdisjoint(variables):
                reader.note(f"The {what} of {table.file} were not read, though they bear brain features' names.")
                measures = {variable: ways for variable, ways in measures.items() if variable not in variables}

        known = [_PARCELLATIONS[name] for name in parcellations if name in _PARCELLATIONS]
        if len(known) == 1:
            return cls(measures, known[0])
        return cls(measures, {"pipeline": "freesurfer"} if is_enigma else {})

    @property
    def has_features(self) -> bool:
        return bool(self.measures.keys() - {"etiv"})

    @property
    def is_synthseg(self) -> bool:
        return self.description.get("pipeline") == "synthseg"

    @property
    def constants(self) -> dict[str, ColumnSpec]:
        """The description, as a mapping for `Table.records`."""
        return {name: Column(value=value) for name, value in self.description.items()}


@cache
def _freesurfer_mapping(*, is_enigma: bool) -> dict[str, ColumnSpec]:
    """Make each name a way of its own, since stacked releases have a structure under one name or the other."""
    ways = {variable: [column(name) for name in names] for variable, names in _FREESURFER.items()}
    if is_enigma:
        for variable, name in ENIGMA_NAMES.items():
            ways[variable].append(column(name, missing=_FAILED_CHECK))
    return dict(ways)


def _look_alikes(table: Table, parcellations: set[str]) -> dict[str, Sequence[str]]:
    """Return what else the table holds under the features' names, with the features that it resembles."""
    found: dict[str, Sequence[str]] = {}
    if parcellations and not parcellations & _PARCELLATIONS.keys():
        found["regions of another surface or atlas"] = CORTICAL_FEATURES
    if table.has(["Measure:mean", "Measure:std", "Measure:max", "Measure:nvoxels"]) and not table.has("Measure:volume"):
        found["intensities or voxel counts"] = _SUBCORTICAL_FEATURES
    return found


def _is_synthseg(table: Table) -> bool:
    """SynthSeg's names are FreeSurfer's but for case and hyphens, so only a few of its columns give it away."""
    has_own_names = table.has(["total intracranial", "left inferior lateral ventricle"])
    # Release 8's users add SynthSeg's intracranial volume to FreeSurfer's tables.
    has_freesurfer_spelling = any(name in table.columns for name in ("Left-Hippocampus", "Measure:volume"))
    has_features = table.has([SYNTHSEG_NAMES[variable] for variable in _SUBCORTICAL_FEATURES])
    return has_own_names and has_features and not has_freesurfer_spelling


def _is_synthseg_quality(table: Table) -> bool:
    """SynthSeg's table of quality scores has a column named brainstem."""
    return table.has("hippocampus+amygdala") and table.has("putamen+pallidum")
