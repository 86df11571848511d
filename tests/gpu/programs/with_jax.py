"""500 calls of a function that XLA compiles to one kernel."""

import jax
import jax.numpy as jnp
from turn import FLOATS, PASSES, turn

assert jax.default_backend() == "gpu"
shape = jax.ShapeDtypeStruct((FLOATS,), jnp.float32)
zeros = jax.jit(lambda: jnp.zeros(FLOATS, jnp.float32)).lower().compile()
increment = jax.jit(lambda numbers: numbers + 1, donate_argnums=0).lower(shape).compile()
with turn():
    data = zeros()
    for _ in range(PASSES):
        data = increment(data)
    data.block_until_ready()
