import numpy as np
from statsmodels.stats.multitest import multipletests

import cohortex.stats as stats


def test_one_test_an_outcome_is_benjamini_and_hochbergs_procedure():
    p = np.random.default_rng(0).random(40) ** 4
    found = stats.discoveries(p, [f"outcome {number}" for number in range(40)], ["groups"] * 40)
    assert found.tolist() == multipletests(p, method="fdr_bh")[0].tolist()
    assert 0 < found.sum() < np.sum(p < 0.05)


def test_asking_more_questions_gives_noise_no_more_chances():
    rng = np.random.default_rng(0)
    outcomes, questions = np.repeat(list("abc"), 6), np.tile(list("uvwxyz"), 3)
    assert 10 <= sum(stats.discoveries(rng.random(18), outcomes, questions).any() for _ in range(500)) <= 500 / 14


def test_real_answers_to_one_question_do_not_ease_another():
    crude, adjusted = [1e-9] * 4, [0.02, 0.4, 0.6, 0.8]
    found = stats.discoveries(crude + adjusted, 2 * list("abcd"), ["crude"] * 4 + ["adjusted"] * 4)
    assert found.tolist() == [True] * 4 + [False] * 4


def test_a_missing_p_value_is_not_counted():
    assert stats.discoveries([0.04, None], ["a", "b"], ["groups"] * 2).tolist() == [True, False]
    assert stats.discoveries([None], ["a"], ["groups"]).tolist() == [False]
