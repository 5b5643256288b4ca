"""The network, and its training as in the paper."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

Weights = dict[str, NDArray[np.float32]]


class Network(nn.Module):
    """Two tanh layers, each followed by dropout. It gives the log odds of Alzheimer's disease."""

    def __init__(self, features: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.first = nn.Linear(features, hidden)
        self.second = nn.Linear(hidden, hidden)
        self.output = nn.Linear(hidden, 1)
        self.dropout = nn.Dropout(dropout)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        hidden = self.dropout(torch.tanh(self.first(inputs)))
        hidden = self.dropout(torch.tanh(self.second(hidden)))
        log_odds: torch.Tensor = self.output(hidden).squeeze(1)
        return log_odds


@dataclass(frozen=True)
class Recipe:
    hidden: int
    dropout: float
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float


@contextmanager
def one_thread_an_operation() -> Iterator[int]:
    """Stop torch from splitting operations, and give the number of threads that it was allowed.

    These operations are so small that their threads mostly wait for each other, above all on a busy machine.
    The results then do not depend on the number of cores either.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield threads
    finally:
        torch.set_num_threads(threads)


def train(
    inputs: NDArray[np.float64],
    target: NDArray[np.float64],
    is_tuning: NDArray[np.bool_],
    recipe: Recipe,
    seed: int,
    progress: Callable[[float], None],
) -> Weights:
    """Return the weights of the epoch with the least loss on the tuning rows, measured with dropout off."""
    x, y = (torch.tensor(values[~is_tuning], dtype=torch.float32) for values in (inputs, target))
    tuning_x, tuning_y = (torch.tensor(values[is_tuning], dtype=torch.float32) for values in (inputs, target))
    loss = nn.BCEWithLogitsLoss()
    with one_thread_an_operation(), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = Network(inputs.shape[1], recipe.hidden, recipe.dropout)
        optimiser = torch.optim.Adam(
            network.parameters(), recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
        )
        least, best = float("inf"), _weights(network)
        for epoch in range(recipe.epochs):
            network.train()
            for batch in torch.randperm(len(x)).split(recipe.batch_size):  # type: ignore[no-untyped-call]
                optimiser.zero_grad()
                loss(network(x[batch]), y[batch]).backward()
                optimiser.step()
            with torch.no_grad():
                tuning_loss = float(loss(network.eval()(tuning_x), tuning_y))
            if tuning_loss < least:
                least, best = tuning_loss, _weights(network)
            progress((epoch + 1) / recipe.epochs)
    return best


def _weights(network: Network) -> Weights:
    return {name: values.numpy().copy() for name, values in network.state_dict().items()}
