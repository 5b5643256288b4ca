"""Invented MRI measures: they shrink with age, scale with head size, and waste where Alzheimer's disease strikes."""

import numpy as np
from numpy.typing import NDArray

from cohortex.dictionary.brain import BRAIN_FEATURES, CORTICAL_REGIONS

# Round figures of the right order, in the order of CORTICAL_REGIONS. They are no one's norms.
_THICKNESS_MM = (
    *(2.4, 2.6, 2.5, 1.9, 3.3, 2.7, 2.4, 2.7, 2.3, 2.2, 2.6, 2.0, 2.4, 2.8, 2.7, 2.4, 2.5),
    *(2.6, 2.4, 1.6, 2.0, 2.4, 2.5, 2.3, 2.8, 2.3, 2.6, 2.2, 2.7, 2.5, 2.7, 3.6, 2.3, 2.9),
)
_VOLUME_CM3 = (
    *(2.2, 1.8, 5.7, 2.9, 1.9, 9.2, 12.5, 10.3, 2.4, 11.5, 7.2, 6.4, 5.1, 10.8, 2.0, 3.5, 3.9),
    *(2.4, 3.6, 2.1, 9.0, 3.0, 12.8, 9.3, 2.1, 14.5, 20.5, 12.5, 11.5, 10.0, 1.0, 2.5, 1.0, 6.8),
)
_SUBCORTICAL_CM3 = {
    "cerebellum_white_matter": 14.0,
    "cerebellum_cortex": 51.0,
    "thalamus": 6.7,
    "caudate": 3.4,
    "putamen": 4.4,
    "pallidum": 1.8,
    "hippocampus": 3.8,
    "amygdala": 1.5,
    "accumbens": 0.45,
    "brainstem": 21.0,
}
_TYPICAL = {
    "thickness": dict(zip(CORTICAL_REGIONS, _THICKNESS_MM, strict=True)),
    "volume": dict(zip(CORTICAL_REGIONS, _VOLUME_CM3, strict=True)) | _SUBCORTICAL_CM3,
}
# The share of volume lost for each unit of atrophy. Thickness loses half as much.
_WASTING = {"hippocampus": 0.09, "amygdala": 0.09, "entorhinal": 0.10, "parahippocampal": 0.04, "fusiform": 0.04}
_WASTING |= {"middletemporal": 0.05, "inferiortemporal": 0.05, "inferiorparietal": 0.04, "precuneus": 0.03}
TYPICAL_ETIV = 1_500_000


def brain_features(
    person: NDArray[np.int64],
    age: NDArray[np.float64],
    etiv: NDArray[np.float64],
    atrophy: NDArray[np.float64],
    random: np.random.Generator,
) -> dict[str, NDArray[np.float64]]:
    """Return the 155 features for each visit. `person` numbers the people, whose brains persist between visits."""

    def trait() -> NDArray[np.float64]:
        return random.normal(size=int(person.max()) + 1)[person]

    overall = {measure: trait() for measure in _TYPICAL}
    regional: dict[tuple[str, str], NDArray[np.float64]] = {}
    features = {}
    for name in BRAIN_FEATURES:
        measure, _, region = name.removesuffix("_lh").removesuffix("_rh").partition("_")
        both_sides = regional.setdefault((measure, region), trait())
        variation = 0.04 * overall[measure] + 0.07 * both_sides + 0.05 * trait() + 0.015 * random.normal(size=len(age))
        change = variation - 0.005 * (age - 72) - _WASTING.get(region, 0.008) * atrophy
        if measure == "thickness":
            features[name] = (_TYPICAL[measure][region] * np.exp(change / 2)).round(3)
        else:
            features[name] = (1000 * _TYPICAL[measure][region] * np.exp(change) * (etiv / TYPICAL_ETIV) ** 0.7).round(1)
    return features
