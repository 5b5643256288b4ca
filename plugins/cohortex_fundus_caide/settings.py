"""The settings of a `fundus_caide` model, and the method that they make in words."""

from abc import ABC
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from cohortex import Formula, Scorer, StudyPath
from cohortex_fundus_caide.evaluations import HIGH_RISK


class FundusSettings(Scorer, ABC):
    after_training = ("workers",)
    for_scoring = ("device",)

    target: Formula | None = "caide"
    """The name of a `caide` model, or any numeric variable."""
    threshold: float = HIGH_RISK
    """Scores at it or worse count as positive."""
    folds: NonNegativeInt = 0
    """Each fold is another whole training. They cost little with `mode = "probe"`."""
    held_out_share: Annotated[float, Field(ge=0, le=0.5)] = 0.2
    """With no folds, the share kept for internal validation. The paper's 5% suits its quarter of a million people."""
    mode: Literal["finetune", "probe"] = "finetune"
    """The paper trains the whole network. A probe fits only a head, on frozen and cached features."""
    backbone: str = "inception_resnet_v2.tf_in1k"
    """Any of timm's."""
    weights: StudyPath | None = None
    """A file of the backbone's starting weights, instead of the published ones."""
    pretrained: bool = True
    """With false, and no `weights`, training starts from random weights and downloads nothing."""
    size: Annotated[int, Field(ge=32, le=2048)] | None = None
    """The side of the pictures that the network sees. Left out: the backbone's own."""
    normalise_colour: bool = True
    """Even out lighting and colour between cameras."""
    quality_gate: bool = True
    """Set aside photographs that show no retina."""
    epochs: PositiveInt = 20
    """The one with the least error on the tuning people is kept."""
    batch_size: Annotated[int, Field(ge=2)] = 64
    """Photographs, in training."""
    learning_rate: PositiveFloat = 0.0002
    """Adam's, at its peak."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`cpu` or `cuda`. Left out: a GPU if there is one."""
    devices: PositiveInt = 1
    """GPUs, or processes on the processor, among which each batch of fine-tuning is divided."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """Left out: bfloat16 where the hardware has it, and for scoring only if training found it harmless."""
    workers: PositiveInt | None = None
    """Threads that prepare pictures. Left out: one a core, up to 12."""

    def describe(self) -> str:
        size = f"{self.size} pixels" if self.size else "the network's own input size"
        colour = ", and its colour was normalised (EDT-style, after Xiong et al.)" if self.normalise_colour else ""
        gate = " Photographs that showed no retina were set aside automatically." if self.quality_gate else ""
        return (
            f"Each photograph was cropped to its field at {size}{colour}.{gate} {self._describe_fitting()} A person's "
            "score is the mean of their eyes (after Hua et al.)."
        )

    def _describe_fitting(self) -> str:
        start = "published" if self.pretrained else "random"
        if self.weights:
            start = "supplied"
        if self.mode == "probe":
            return (
                f"The output of each stage of {self.backbone}, frozen at {start} weights, was averaged over the "
                f"picture. A ridge regression on these estimated {self.target}, with the penalty chosen by leaving out "
                "one person at a time."
            )
        return (
            f"From {start} weights, {self.backbone} was trained to estimate {self.target} on 90% of the training "
            f"sample for {self.epochs} epochs (mean absolute error; Adam, with a learning rate that peaked at "
            f"{self.learning_rate:g}; batches of {self.batch_size}; random crops, rotation within 30 degrees and "
            "horizontal flips). The epoch with the least error in the other 10% of people was kept."
        )
