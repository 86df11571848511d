"""One small launch of a Triton kernel, which compiles it, and then 499 large ones."""

import torch
import triton
import triton.language as tl
from turn import FLOATS, PASSES, turn

BLOCK = 4096


@triton.jit  # type: ignore[untyped-decorator]
def increment(numbers, block: tl.constexpr):  # type: ignore[no-untyped-def]
    places = numbers + tl.program_id(0) * block + tl.arange(0, block)
    tl.store(places, tl.load(places) + 1)


data = torch.empty(FLOATS, device="cuda")
increment[(1,)](data, BLOCK)
torch.cuda.synchronize()
with turn():
    data.zero_()
    for _ in range(PASSES - 1):
        increment[(FLOATS // BLOCK,)](data, BLOCK)
    assert data[-1].item() == PASSES - 1
