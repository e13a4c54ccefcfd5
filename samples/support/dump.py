"""Writes a JAX function as a sample: NAME.hlo, and its arguments as NAME.npz."""

from collections.abc import Callable
from pathlib import Path

import jax
import numpy as np

SAMPLES = Path(__file__).resolve().parent.parent


def dump(name: str, function: Callable[..., object], *arguments: object) -> None:
    """Writes the two files. Source paths are relative, so the sample can move."""
    lowered = jax.jit(function).lower(*arguments)
    text = lowered.as_text(dialect="hlo", debug_info=True).replace(f"{SAMPLES}/", "")
    (SAMPLES / f"{name}.hlo").write_text(text.rstrip() + "\n")
    np.savez(SAMPLES / f"{name}.npz", *jax.tree.leaves(arguments))
