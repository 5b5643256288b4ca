"""The 155 regional MRI measures of Azevedo et al., and what describes a scan."""

from collections.abc import Iterable

from cohortex.dictionary.variable import Variable

SIDES = {"lh": "left", "rh": "right"}

# The Desikan-Killiany atlas, as FreeSurfer spells and orders it.
CORTICAL_REGIONS = (
    *("bankssts", "caudalanteriorcingulate", "caudalmiddlefrontal", "cuneus", "entorhinal", "fusiform"),
    *("inferiorparietal", "inferiortemporal", "isthmuscingulate", "lateraloccipital", "lateralorbitofrontal"),
    *("lingual", "medialorbitofrontal", "middletemporal", "parahippocampal", "paracentral", "parsopercularis"),
    *("parsorbitalis", "parstriangularis", "pericalcarine", "postcentral", "posteriorcingulate", "precentral"),
    *("precuneus", "rostralanteriorcingulate", "rostralmiddlefrontal", "superiorfrontal", "superiorparietal"),
    *("superiortemporal", "supramarginal", "frontalpole", "temporalpole", "transversetemporal", "insula"),
)
# The DKT atlas gives these to their neighbours, whose measures therefore differ under the same names.
DESIKAN_ONLY_REGIONS = ("bankssts", "frontalpole", "temporalpole")

# Wide enough for severe atrophy. The lower bounds catch zeros (failed segmentations) and volumes in cm3.
_SUBCORTICAL_RANGES = {
    "cerebellum_white_matter": (2_000, 50_000),
    "cerebellum_cortex": (10_000, 120_000),
    "thalamus": (1_000, 20_000),
    "caudate": (500, 12_000),
    "putamen": (500, 14_000),
    "pallidum": (200, 6_000),
    "hippocampus": (500, 9_000),
    "amygdala": (100, 5_000),
    "accumbens": (10, 2_500),
}
SUBCORTICAL_REGIONS = tuple(_SUBCORTICAL_RANGES)


def _bilateral(measure: str, ranges: dict[str, tuple[float, float]], unit: str) -> list[Variable]:
    return [
        Variable(f"{measure}_{region}_{side}", f"{word.title()} {region} {measure}", plausible, unit, table="scans")
        for region, plausible in ranges.items()
        for side, word in SIDES.items()
    ]


_CORTICAL = [
    *_bilateral("thickness", dict.fromkeys(CORTICAL_REGIONS, (0.3, 7)), "mm"),
    *_bilateral("volume", dict.fromkeys(CORTICAL_REGIONS, (50, 60_000)), "mm3"),
]
_SUBCORTICAL = [
    *_bilateral("volume", dict(_SUBCORTICAL_RANGES), "mm3"),
    Variable("volume_brainstem", "Brain stem volume", (5_000, 50_000), "mm3", table="scans"),
]

CORTICAL_FEATURES = tuple(variable.name for variable in _CORTICAL)
BRAIN_FEATURES = (*CORTICAL_FEATURES, *(variable.name for variable in _SUBCORTICAL))


def atlas_of(measured: Iterable[str]) -> str | None:
    """Tell an atlas by its regions: only Desikan has three of them, and DKT has all the others."""
    regions = {name.split("_")[1] for name in measured if name in CORTICAL_FEATURES}
    if regions & set(DESIKAN_ONLY_REGIONS):
        return "desikan"
    return "dkt" if len(regions) == len(CORTICAL_REGIONS) - len(DESIKAN_ONLY_REGIONS) else None


VARIABLES = [
    Variable("scan_id", "The scan's name in the cohort", kind="identifier", table="scans"),
    Variable("scan_date", "Date of the scan, stored as `date`", kind="date", table="scans"),
    Variable("scan_age", "Age at the scan, stored as `age`", (0, 120), "years", table="scans"),
    Variable("pipeline", "Software that measured the scan: freesurfer, fastsurfer, ants", kind="text", table="scans"),
    Variable("pipeline_version", "Its release", kind="text", table="scans"),
    Variable(
        "atlas",
        "Cortical parcellation",
        kind="category",
        table="scans",
        categories=("desikan", "dkt", "other"),
        spellings={"desikan-killiany": "desikan", "dk": "desikan", "aparc": "desikan"},
    ),
    Variable("qc", "Quality rating", kind="category", table="scans", categories=("pass", "partial", "fail")),
    Variable("field_strength_t", "Field strength", (0.05, 12), "T", table="scans"),
    Variable("etiv", "Estimated total intracranial volume", (700_000, 2_800_000), "mm3", table="scans"),
    *_CORTICAL,
    *_SUBCORTICAL,
]
