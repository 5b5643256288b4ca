"""On the processor, training works beside a GPU whose driver is too old for torch."""

import numpy as np
import polars as pl
import pytest
import torch

from cohortex import Training
from cohortex_checkup.simulated_retina import draw_retina
from cohortex_fundus_caide.scorer import FundusCaide


@pytest.mark.parametrize(("mode", "device"), [("finetune", "cpu"), ("probe", "auto")])
def test_fundus_training(tmp_path, monkeypatch, mode, device):
    def start_the_driver():
        raise RuntimeError("The NVIDIA driver on your system is too old")

    # torch counts such a GPU without starting it, and calls it unavailable.
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda.random, "_lazy_init", start_the_driver)
    burdens, random = np.linspace(-2, 2, 8), np.random.default_rng(0)
    paths = [str(tmp_path / f"{person}.jpg") for person in range(8)]
    for burden, path in zip(burdens, paths, strict=True):
        draw_retina(burden, "left", random).save(path)
    rows = pl.DataFrame({"image_path": [[path] for path in paths], "eye": [["left"]] * 8, "age": 50.0, "sex": "male"})

    scorer = FundusCaide(mode=mode, device=device, backbone="test_resnet", pretrained=False, size=48, epochs=1)
    scorer.fit(Training(rows, 6 + burdens, np.arange(8) % 4 == 2, seed=1))
    assert scorer.predict(rows)["score"].is_finite().sum() == 8
