"""Schooling by sex and age, from table 4-1 of China's Sixth National Census (National Bureau of Statistics, 2010)."""

import polars as pl

# From each age upwards, men and then women, by schooling: at most primary, junior secondary, and more.
_PEOPLE = {
    15: ((3_546_643, 24_094_514, 24_263_673), (3_438_667, 21_051_595, 23_494_022)),
    20: ((4_256_742, 29_518_411, 30_233_420), (5_111_435, 29_824_092, 28_468_418)),
    25: ((4_041_584, 26_521_891, 20_273_563), (5_370_924, 26_189_047, 18_616_843)),
    30: ((5_689_290, 26_708_169, 17_124_363), (7_855_912, 25_042_216, 14_718_253)),
    35: ((9_410_462, 34_071_127, 16_909_515), (13_621_390, 30_889_021, 13_124_444)),
    40: ((12_737_489, 35_981_694, 14_889_495), (19_119_421, 31_289_328, 10_736_537)),
    45: ((10_315_484, 28_176_203, 15_284_731), (17_566_941, 23_703_452, 10_547_742)),
    50: ((11_427_589, 17_889_704, 11_045_941), (18_246_893, 12_940_813, 7_202_231)),
    55: ((17_483_393, 16_712_585, 6_886_960), (25_463_881, 10_941_849, 3_823_806)),
    60: ((16_304_774, 9_571_604, 3_958_048), (21_097_799, 5_681_084, 2_053_973)),
    65: ((12_139_233, 5_771_380, 2_837_858), (15_678_803, 3_182_286, 1_503_722)),
    70: ((10_970_144, 3_198_239, 2_235_070), (13_991_841, 1_596_435, 980_668)),
    75: ((8_269_544, 1_837_701, 1_171_614), (11_394_138, 746_081, 433_055)),
    80: ((4_593_100, 828_589, 495_813), (7_002_528, 287_196, 165_972)),
    85: ((2_301_065, 348_801, 207_384), (4_516_448, 154_925, 87_525)),
}


def mean_education_points(up_to_6_years: int, up_to_9_years: int) -> pl.Expr:
    """Return the mean points among people of each row's sex and age. There is none below the age of 15."""

    def mean(counts: tuple[int, int, int]) -> float:
        return (up_to_6_years * counts[0] + up_to_9_years * counts[1]) / sum(counts)

    return pl.coalesce(
        pl.when(pl.col("age") >= youngest, pl.col("sex") == sex).then(mean(counts))
        for youngest, by_sex in reversed(_PEOPLE.items())
        for sex, counts in zip(("male", "female"), by_sex, strict=True)
    )
