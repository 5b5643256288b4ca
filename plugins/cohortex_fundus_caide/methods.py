"""The method, in words for the report."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cohortex_fundus_caide.scorer import FundusCaide


def methods(scorer: "FundusCaide") -> str:
    size = f"{scorer.size} pixels" if scorer.size else "the network's own input size"
    colour = ", and its colour was normalised (EDT-style, after Xiong et al.)" if scorer.normalise_colour else ""
    gate = " Photographs that showed no retina were set aside automatically." if scorer.quality_gate else ""
    start = "supplied" if scorer.weights else "published" if scorer.pretrained else "random"
    if scorer.mode == "probe":
        fitting = (
            f"The output of each stage of {scorer.backbone}, frozen at {start} weights, was averaged over the picture. "
            f"A ridge regression on these estimated {scorer.target}, with the penalty chosen by leaving out one "
            "person at a time."
        )
    else:
        fitting = (
            f"From {start} weights, {scorer.backbone} was trained to estimate {scorer.target} on 90% of the training "
            f"sample for {scorer.epochs} epochs (mean absolute error; Adam, with a learning rate that peaked at "
            f"{scorer.learning_rate:g}; batches of {scorer.batch_size}; random crops, rotation within 30 degrees and "
            "horizontal flips). The epoch with the least error in the other 10% of people was kept."
        )
    return (
        f"Each photograph was cropped to its field at {size}{colour}.{gate} {fitting} A person's score is the mean "
        "of their eyes (after Hua et al.)."
    )
