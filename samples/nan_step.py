"""A training step whose loss and weights come out as NaN. Run it to write nan_step.hlo and .npz.

It sums gradients over four batches. One reading in the third batch is far out of range, so the
model is sure of its answer there, and the other classes get a probability of exactly 0.
"""

import jax
import jax.numpy as jnp
import numpy as np
from support.dump import dump

BATCHES, BATCH, FEATURES, HIDDEN, CLASSES = 4, 8, 6, 16, 3
LEARNING_RATE = 0.1

Weights = dict[str, jax.Array]


def classify(weights: Weights, readings: jax.Array) -> jax.Array:
    """Returns the probability of each class."""
    with jax.named_scope("hidden"):
        hidden = jnp.maximum(readings @ weights["hidden"] + weights["bias"], 0)
    with jax.named_scope("output"):
        logits = hidden @ weights["output"]
    with jax.named_scope("softmax"):
        odds = jnp.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


def cross_entropy(weights: Weights, readings: jax.Array, targets: jax.Array) -> jax.Array:
    """Returns the loss of one batch."""
    probabilities = classify(weights, readings)
    with jax.named_scope("loss"):
        surprise = targets * jnp.log(probabilities)
        return -surprise.sum() / BATCH


def train_step(
    weights: Weights, readings: jax.Array, targets: jax.Array
) -> tuple[jax.Array, Weights]:
    """Returns the mean loss, and the weights after one step of gradient descent."""

    def accumulate(total: Weights, batch: tuple[jax.Array, jax.Array]) -> tuple[Weights, jax.Array]:
        loss, gradients = jax.value_and_grad(cross_entropy)(weights, *batch)
        with jax.named_scope("accumulate"):
            return jax.tree.map(jnp.add, total, gradients), loss

    with jax.named_scope("batches"):
        zeros = jax.tree.map(jnp.zeros_like, weights)
        total, losses = jax.lax.scan(accumulate, zeros, (readings, targets))
    with jax.named_scope("update"):
        weights = jax.tree.map(lambda w, g: w - LEARNING_RATE / BATCHES * g, weights, total)
    return losses.mean(), weights


def main() -> None:
    """Dumps the step with its arguments."""
    rng = np.random.default_rng(0)
    weights = {
        "hidden": 0.5 * rng.standard_normal((FEATURES, HIDDEN), np.float32),
        "bias": np.zeros(HIDDEN, np.float32),
        "output": 0.5 * rng.standard_normal((HIDDEN, CLASSES), np.float32),
    }
    readings = rng.standard_normal((BATCHES, BATCH, FEATURES), np.float32)
    readings[2, 5, 0] = 999
    targets = np.eye(CLASSES, dtype=np.float32)[rng.integers(CLASSES, size=(BATCHES, BATCH))]
    dump("nan_step", train_step, weights, readings, targets)


if __name__ == "__main__":
    main()
