"""Invented check-ups: a table with Chinese headers, and a photograph of nearly every eye."""

from pathlib import Path

import numpy as np
import polars as pl

from cohortex_checkup.simulated_retina import draw_retina

_MISSING_EYE, _CLOUDED_EYE = 0.03, 0.02


def simulate(folder: Path, people: int, seed: int) -> None:
    """The planted truth is `burden`, a sum of risk factors. It marks the retina, and lowers the cognitive scores."""
    random = np.random.default_rng(seed)
    table, burden = _checkups(people, random)
    table.write_csv(folder / "checkups.csv", include_bom=True)
    (folder / "photographs").mkdir(exist_ok=True)
    for person, own in zip(table["体检编号"], burden, strict=True):
        for eye in ("left", "right"):
            if (chance := random.random()) >= _MISSING_EYE:
                retina = draw_retina(own + random.normal(0, 0.2), eye, random, clouded=chance > 1 - _CLOUDED_EYE)
                retina.save(folder / "photographs" / f"{person}_{eye}.jpg", quality=90)


def _checkups(people: int, random: np.random.Generator) -> tuple[pl.DataFrame, np.ndarray]:
    age, is_male = random.normal(53, 11, people).clip(20, 85).round(), random.random(people) < 0.55
    decades, habits = (age - 53) / 10, random.normal(size=people)
    stage = np.searchsorted([-0.8, 0, 0.8], random.normal(-0.4 * decades - 0.3 * habits))
    systolic = random.normal(133 + 6 * decades + 9 * habits, 13).clip(85, 220).round()
    bmi = random.normal(26 + 2.6 * habits, 2.8).clip(16, 45).round(1)
    cholesterol = random.normal(5.5 + 0.15 * decades + 0.5 * habits, 0.9).clip(2.5, 10).round(2)
    burden = 1.8 * np.tanh(decades + 0.4) - 0.9 * stage + systolic / 25 + bmi / 9 + cholesterol / 2.5 + is_male
    burden = (burden - 9.9) / 2.6

    def score(mean: float, per_burden: float, sd: float, least: float, most: float) -> np.ndarray:
        return np.asarray(random.normal(mean + per_burden * burden, sd).clip(least, most).round(), int)

    def condition(log_odds: float, per_burden: float = 0, words: str = "无有") -> list[str]:
        return [words[int(holds)] for holds in random.logistic(log_odds + per_burden * burden) > 0]

    columns = {
        "体检编号": [f"SIM{number + 1:06}" for number in range(people)],
        "体检日期": np.datetime64("2018-09-01") + random.integers(0, 480, people).astype("m8[D]"),
        "性别": np.where(is_male, "男", "女"),
        "年龄": age.astype(int),
        "文化程度": np.array(["小学", "初中", "高中", "本科"])[stage],
        "收缩压(mmHg)": systolic.astype(int),
        "BMI": bmi,
        "总胆固醇(mmol/L)": cholesterol,
        "缺乏运动": condition(0, 0.6, "否是"),
        "婚姻状况": random.choice(["已婚", "未婚", "丧偶"], people, p=[0.85, 0.08, 0.07]),
        "目前吸烟": condition(-1.1, 0.2, "否是"),
        "每周饮酒": condition(-0.9, 0, "否是"),
        "CES-D 10": score(7, 0.3, 4.5, 0, 30),
        "APOE4携带": condition(-1.5, 0, "否是"),
        "糖尿病": condition(-1.8, 0.6),
        "冠心病": condition(-2.4, 0.6),
        "恶性肿瘤": condition(-2.7, 0.2),
        "脑卒中": condition(-2.8, 0.5),
        "慢阻肺": condition(-2.7, 0.3),
        "MoCA-B": score(25, -1.3, 2.4, 0, 30),
        "十词回忆": score(11, -1, 2.8, 0, 20),
        "动物流畅性": score(20, -1.4, 4.6, 2, 45),
        "TMT-A(s)": score(45, 6, 11, 12, 180),
        "STT-B(s)": score(115, 16, 28, 35, 400),
    }
    return pl.DataFrame(columns), burden
