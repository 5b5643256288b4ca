"""From full-size JPEG to score with InceptionResNetV2, against full decoding and an eager float32 network.

Both sides crop, gate and normalise with the same code, and neither has a cache.
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import torch
from PIL import Image

from cohortex import Training
from cohortex_checkup.simulated_retina import draw_retina
from cohortex_fundus_caide.inference import Hardware
from cohortex_fundus_caide.model import Model
from cohortex_fundus_caide.scorer import FundusCaide
from targets import at_least, at_most, fastest, finish

PHOTOGRAPHS, BATCH = 16, 8
# A Canon CR-2's 18 megapixels, at this drawing's proportions.
FULL_SIZE = (4500, 4000)


def photographs(folder: Path, burdens: np.ndarray) -> pl.DataFrame:
    random, paths = np.random.default_rng(0), [folder / f"{number}.jpg" for number in range(len(burdens))]
    grain = random.integers(0, 4, (*FULL_SIZE[::-1], 3), np.uint8)
    for path, burden in zip(paths, burdens, strict=True):
        enlarged = np.asarray(draw_retina(burden, "left", random).resize(FULL_SIZE, Image.Resampling.BILINEAR))
        Image.fromarray(np.minimum(enlarged, 250) + grain).save(path, quality=92)
    rows = pl.DataFrame({"image_path": [[str(path)] for path in paths]})
    return rows.with_columns(eye=["left"], age=50.0, sex=pl.lit("male"))


def main(folder: Path) -> None:
    target = np.linspace(-2, 2, PHOTOGRAPHS)
    rows = photographs(folder, target)
    # A probe gives the whole network a head whose scores spread as the target does, without hours of training.
    scorer = FundusCaide(mode="probe", target="burden", device="cpu")
    scorer.fit(Training(rows, target, np.arange(PHOTOGRAPHS) % 4 == 0, seed=0))
    scorer.save(folder)
    model = Model.load(folder)
    network, scores = model.network().eval(), {}

    @torch.inference_mode()
    def plain() -> None:
        pictures = np.stack([model.preparation(Path(path), reduce=False) for (path,) in rows["image_path"]])
        batches = torch.from_numpy(pictures).permute(0, 3, 1, 2).contiguous().permute(0, 2, 3, 1).split(BATCH)
        scores["plain"] = model.centre + model.scale * torch.cat([network(batch) for batch in batches]).numpy()

    def tuned() -> None:
        scores["tuned"] = scorer.predict(rows)["score"].to_numpy()

    slow, fast = fastest(plain, tuned, rounds=2)
    dtype = Hardware.chosen("cpu", "auto").dtype
    print(f"{torch.get_num_threads()} threads, {dtype}: {PHOTOGRAPHS / slow:.1f} against {PHOTOGRAPHS / fast:.1f}/s")
    print(f"Scored in bfloat16, which training must first find harmless: {model.record['bears_bfloat16']}")
    at_least("fundus scoring, times the plain rate", slow / fast, 2.3 if dtype == torch.bfloat16 else 1.3)
    at_most(
        "fundus scores, largest difference in SDs", np.abs(scores["plain"] - scores["tuned"]).max() / target.std(), 0.05
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
    finish()
