"""One small launch of a CuPy elementwise kernel, which compiles it, and then 499 large ones."""

import cupy
from turn import FLOATS, PASSES, turn

increment = cupy.ElementwiseKernel("float32 x", "float32 y", "y = x + 1", "increment")
small = cupy.zeros(1024, cupy.float32)
increment(small, small)
cupy.cuda.Device().synchronize()
with turn():
    data = cupy.zeros(FLOATS, cupy.float32)
    for _ in range(PASSES - 1):
        increment(data, data)
    cupy.cuda.Device().synchronize()
