"""How the tables of FreeSurfer, the ENIGMA protocols and SynthSeg spell the brain features."""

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

_ENIGMA_STRUCTURES = {
    "thalamus": "thal",
    "caudate": "caud",
    "putamen": "put",
    "pallidum": "pal",
    "hippocampus": "hippo",
    "amygdala": "amyg",
    "accumbens": "accumb",
}
_ENIGMA_SIDES = {"lh": "L", "rh": "R"}

# The ENIGMA protocols copy FreeSurfer's numbers, and have no cortical volumes.
ENIGMA_NAMES: dict[str, str] = {
    **{
        f"thickness_{region}_{side}": f"{letter}_{region}_thickavg"
        for region in CORTICAL_REGIONS
        for side, letter in _ENIGMA_SIDES.items()
    },
    **{
        f"volume_{region}_{side}": f"{letter}{name}"
        for region, name in _ENIGMA_STRUCTURES.items()
        for side, letter in _ENIGMA_SIDES.items()
    },
    "etiv": "ICV",
}

_SYNTHSEG_STRUCTURES = {"accumbens": "accumbens area"}

SYNTHSEG_NAMES: dict[str, str] = {
    **{f"volume_{region}_{side}": f"ctx-{side}-{region}" for region in CORTICAL_REGIONS for side in SIDES},
    **{
        f"volume_{region}_{side}": f"{word} {_SYNTHSEG_STRUCTURES.get(region, region.replace('_', ' '))}"
        for region in SUBCORTICAL_REGIONS
        for side, word in SIDES.items()
    },
    "volume_brainstem": "brain-stem",
    "etiv": "total intracranial",
}
