"""Averages a window of readings from one day. Compiled, it reads the next day's.

A dynamic slice clamps its start, so a window that would overhang the day slides back into it.
XLA's algebraic simplifier merges the two slices into one, and loses that clamp.
"""

import jax
import jax.numpy as jnp
from jax import lax

HOURS = 8
WINDOW = 3


def window_mean(readings: jax.Array, day: jax.Array, hour: jax.Array) -> jax.Array:
    """Returns the mean of WINDOW readings of `day`, from `hour` on."""
    today = lax.dynamic_slice(readings, (day * HOURS,), (HOURS,))
    window = lax.dynamic_slice(today, (hour,), (WINDOW,))
    return jnp.mean(window)


def main() -> None:
    """Prints the same mean twice: step by step, and compiled."""
    readings = jnp.array([float(100 * day + hour) for day in range(3) for hour in range(HOURS)])
    day, hour = jnp.int32(1), jnp.int32(7)
    print("eager:", window_mean(readings, day, hour))
    print("jit:  ", jax.jit(window_mean)(readings, day, hour))


if __name__ == "__main__":
    main()
