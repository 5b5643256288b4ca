"""Monte Carlo passes with masks that are drawn once and serve everybody.

Each pass is then a fixed sub-network. The first layer is the same in all of them, and at 80% dropout a second layer
shrinks from 128 x 128 to about 26 x 26, so the kept units are gathered and the dropped ones never computed.

NumPy's exp is twice as quick as its tanh, and tanh(x) = 2 / (1 + exp(-2x)) - 1. The factors and the offset are folded
into the weights on either side.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cohortex import thread_map
from cohortex_mc_dropout.network import Singles, Weights, one_thread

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

    first_units: NDArray[np.intp]
    second: Singles
    output: Singles
    output_bias: Singles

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
            first_units=np.c_[first, np.full(passes, hidden)],
            second=np.dstack([-4 * inner, -2 * inner_bias]).astype(np.float32),
            output=(-2 * output[:, None]).astype(np.float32),
            output_bias=(output.sum(axis=1) - weights["output.bias"])[:, None].astype(np.float32),
        )

    def probabilities(self, first_layer: Singles) -> Singles:
        second_layer = _falling_sigmoid(self.second @ first_layer.take(self.first_units, axis=0))
        return _falling_sigmoid((self.output @ second_layer)[:, 0] + self.output_bias)


class Passes:
    def __init__(self, weights: Weights, masks: NDArray[np.bool_], dropout: float) -> None:
        self._first = -2 * weights["first.weight"]
        self._first_bias = -2 * weights["first.bias"][:, None]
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
        blocks = [inputs[start : start + BLOCK_PEOPLE] for start in range(0, len(inputs), BLOCK_PEOPLE)]
        with one_thread():
            results = np.hstack([np.empty((3, 0)), *thread_map(self._summarise, blocks)])
        return dict(zip(("score", "sd", "score_without_dropout"), results, strict=True))

    def _summarise(self, people: NDArray[np.float64]) -> NDArray[np.float64]:
        width, features = people.shape
        block = np.zeros((features, BLOCK_PEOPLE), np.float32)
        block[:, :width] = people.T
        first_layer = np.ones((len(self._first) + 1, BLOCK_PEOPLE), np.float32)
        first_layer[:-1] = _falling_sigmoid(self._first @ block + self._first_bias)
        draws = np.vstack([group.probabilities(first_layer) for group in self._groups], dtype=np.float64)
        (single,) = self._without_dropout.probabilities(first_layer)
        return np.stack([draws.mean(axis=0), draws.std(axis=0, ddof=1), single])[:, :width]


def _falling_sigmoid(values: Singles) -> Singles:
    """Replace each value, in place, by 1 / (1 + exp(value))."""
    with np.errstate(over="ignore"):
        np.exp(values, out=values)
    values += 1
    return np.divide(1, values, out=values)


def _kept_first(mask: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Return each pass's kept units, padded with dropped ones to the longest list, and which of them are kept."""
    units = np.argsort(~mask, axis=1, kind="stable")[:, : max(int(mask.sum(axis=1).max()), 1)]
    return units, np.take_along_axis(mask, units, axis=1)
