"""How FreeSurfer's own tables spell the brain features."""

from cohortex.dictionary.brain import CORTICAL_REGIONS, SIDES, SUBCORTICAL_REGIONS

_STRUCTURES = {"thalamus": ("Thalamus", "Thalamus-Proper"), "accumbens": ("Accumbens-area",)}

FREESURFER_NAMES: dict[str, tuple[str, ...]] = {
    **{
        f"{measure}_{region}_{side}": (f"{side}_{region}_{measure}",)
        for measure in ("thickness", "volume")
        for region in CORTICAL_REGIONS
        for side in SIDES
    },
    **{
        f"volume_{region}_{side}": tuple(
            f"{word.title()}-{name}" for name in _STRUCTURES.get(region, (region.replace("_", "-").title(),))
        )
        for region in SUBCORTICAL_REGIONS
        for side, word in SIDES.items()
    },
    "volume_brainstem": ("Brain-Stem",),
    "etiv": ("EstimatedTotalIntraCranialVol", "eTIV", "IntraCranialVol"),
}
