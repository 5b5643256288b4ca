"""Save a model as safetensors and JSON, which run no code when they are loaded."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray


def save_arrays(folder: Path, arrays: Mapping[str, NDArray[Any]], **facts: Any) -> None:
    """Write named arrays, and any facts that JSON can hold."""
    contiguous = {name: np.array(array, order="C") for name, array in arrays.items()}
    (folder / "arrays.safetensors").write_bytes(safetensors.numpy.save(contiguous))
    (folder / "facts.json").write_text(json.dumps(facts, indent=2), encoding="utf-8")


def load_arrays(folder: Path) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """Return the arrays and the facts that `save_arrays` wrote."""
    arrays = safetensors.numpy.load((folder / "arrays.safetensors").read_bytes())
    return arrays, json.loads((folder / "facts.json").read_bytes())
