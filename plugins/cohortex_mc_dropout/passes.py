"""Monte Carlo passes with masks that are drawn once and serve everybody.

Each pass is then a fixed sub-network. The first layer is the same in all of them, and at 80% dropout a second layer
shrinks from 128 x 128 to about 26 x 26, so the kept units are gathered and the dropped ones never computed.

Torch's sigmoid is some three times as quick as its tanh, and tanh(x) = 2 sigmoid(2x) - 1. The factors and the offset
are folded into the weights on either side.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from cohortex_mc_dropout.network import Weights, one_thread_an_operation

# People go through in blocks of one fixed width, the last padded, so that the arithmetic never depends on how many
# are scored. The sizes keep a block's working set in the processor's cache.
BLOCK_PEOPLE = 512
GROUP_PASSES = 10


def draw_masks(passes: int, hidden: int, dropout: float, seed: int) -> NDArray[np.bool_]:
    """Return which units each pass keeps in each of the two layers, with shape (passes, 2, hidden)."""
    return np.random.default_rng(seed).random((passes, 2, hidden)) >= dropout


@dataclass(frozen=True)
class _Group:
    """Sub-networks padded with zero weights to one size."""

    first_units: torch.Tensor
    second: torch.Tensor
    output: torch.Tensor
    output_bias: torch.Tensor

    @classmethod
    def of(cls, weights: Weights, masks: NDArray[np.bool_], gain: float) -> "_Group":
        passes, _, hidden = masks.shape
        (first, first_kept), (second, second_kept) = (_kept_first(masks[:, layer]) for layer in (0, 1))
        inner = (
            weights["second.weight"][second[:, :, None], first[:, None, :]].astype(float) * first_kept[:, None] * gain
        )
        inner_bias = weights["second.bias"][second] - inner.sum(axis=2)
        output = weights["output.weight"][0, second].astype(float) * second_kept * gain
        return cls(
            # The bias is one more column, which meets a row of ones below the first layer's units.
            first_units=torch.tensor(np.c_[first, np.full(passes, hidden)].ravel()),
            second=torch.tensor(np.dstack([4 * inner, 2 * inner_bias])).float(),
            output=torch.tensor(2 * output[:, None]).float(),
            output_bias=torch.tensor((weights["output.bias"] - output.sum(axis=1))[:, None, None]).float(),
        )

    def log_odds(self, first_layer: torch.Tensor) -> torch.Tensor:
        kept = first_layer.index_select(0, self.first_units).view(len(self.second), -1, BLOCK_PEOPLE)
        return torch.baddbmm(self.output_bias, self.output, torch.bmm(self.second, kept).sigmoid_())[:, 0]


class Passes:
    def __init__(self, weights: Weights, masks: NDArray[np.bool_], dropout: float) -> None:
        self._first = torch.tensor(2 * weights["first.weight"])
        self._first_bias = torch.tensor(2 * weights["first.bias"][:, None])
        # Passes of like size are grouped, which keeps the padding small.
        sizes = masks.sum(axis=2)
        ordered = masks[np.lexsort((sizes[:, 0], sizes[:, 1] // 3))]
        self._groups = [
            _Group.of(weights, ordered[start : start + GROUP_PASSES], 1 / (1 - dropout))
            for start in range(0, len(masks), GROUP_PASSES)
        ]
        self._without_dropout = _Group.of(weights, np.ones_like(masks[:1]), 1)

    def __call__(self, inputs: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
        """Return each person's mean and sample SD over the passes, and their score with dropout off."""
        blocks = torch.from_numpy(inputs.T).split(BLOCK_PEOPLE, dim=1)  # type: ignore[no-untyped-call]
        with (
            one_thread_an_operation() as threads,
            ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool,
        ):
            results = torch.cat(list(pool.map(self._summarise, blocks)), dim=1)
        return dict(zip(("score", "sd", "score_without_dropout"), results.numpy(), strict=True))

    def _summarise(self, people: torch.Tensor) -> torch.Tensor:
        features, width = people.shape
        block = torch.zeros(features, BLOCK_PEOPLE)
        block[:, :width] = people
        first_layer = torch.ones(len(self._first) + 1, BLOCK_PEOPLE)
        torch.addmm(self._first_bias, self._first, block, out=first_layer[:-1]).sigmoid_()
        draws = torch.cat([group.log_odds(first_layer) for group in self._groups]).sigmoid_().double()
        mean = draws.mean(dim=0)
        sd = (draws.sub_(mean).square_().sum(dim=0) / (len(draws) - 1)).sqrt_()
        single = self._without_dropout.log_odds(first_layer)[0].sigmoid_()
        return torch.stack([mean, sd, single])[:, :width]


def _kept_first(mask: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Return each pass's kept units, padded with dropped ones to the longest list, and which of them are kept."""
    units = np.argsort(~mask, axis=1, kind="stable")[:, : max(int(mask.sum(axis=1).max()), 1)]
    return units, np.take_along_axis(mask, units, axis=1)
