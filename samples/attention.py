"""One block of a transformer, in bf16. Run it to write attention.hlo and .npz."""

import jax
import jax.numpy as jnp
import numpy as np
from support.dump import dump

TOKENS, WIDTH, HEADS = 8, 16, 2

Weights = dict[str, jax.Array]


def normalize(x: jax.Array) -> jax.Array:
    """Gives each token a mean of 0 and a variance of 1."""
    with jax.named_scope("norm"):
        mean = x.mean(axis=-1, keepdims=True)
        variance = (x * x).mean(axis=-1, keepdims=True) - mean * mean
        return (x - mean) * jax.lax.rsqrt(variance + 1e-5)


def attend(weights: Weights, x: jax.Array) -> jax.Array:
    """Mixes each token with those before it."""
    with jax.named_scope("project"):
        q, k, v = ((x @ weights[name]).reshape(TOKENS, HEADS, -1) for name in "qkv")
    with jax.named_scope("scores"):
        scores = jnp.einsum("qhd,khd->hqk", q, k) * (WIDTH / HEADS) ** -0.5
        scores = jnp.where(jnp.tri(TOKENS, dtype=bool), scores, -jnp.inf)
    with jax.named_scope("softmax"):
        shares = jax.nn.softmax(scores)
    with jax.named_scope("mix"):
        return jnp.einsum("hqk,khd->qhd", shares, v).reshape(TOKENS, WIDTH) @ weights["out"]


def block(weights: Weights, tokens: jax.Array) -> jax.Array:
    """Returns the tokens after attention and a feed-forward layer."""
    weights, x = jax.tree.map(lambda array: array.astype(jnp.bfloat16), (weights, tokens))
    with jax.named_scope("attention"):
        x = x + attend(weights, normalize(x))
    with jax.named_scope("feed_forward"):
        return x + jax.nn.gelu(normalize(x) @ weights["up"]) @ weights["down"]


def main() -> None:
    """Dumps the block with its arguments."""
    rng = np.random.default_rng(0)
    names = "q", "k", "v", "out", "up", "down"
    weights = {name: 0.25 * rng.standard_normal((WIDTH, WIDTH), np.float32) for name in names}
    dump("attention", block, weights, 6 + rng.standard_normal((TOKENS, WIDTH), np.float32))


if __name__ == "__main__":
    main()
