"""Runs a Triton kernel, PyTorch's own kernels, a graph and cuBLAS, and checks what they compute."""

import torch
import triton
import triton.language as tl

ELEMENTS = 4096


@triton.jit  # type: ignore[untyped-decorator]
def every_other(source, target, block: tl.constexpr):  # type: ignore[no-untyped-def]
    at = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(target + at, tl.load(source + 2 * at))


source = torch.arange(2 * ELEMENTS, dtype=torch.float32).cuda()
target = torch.empty(ELEMENTS, device="cuda")
every_other[(ELEMENTS // 128,)](source, target, 128)
assert torch.equal((target + 1).cpu(), source.cpu()[::2] + 1)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    doubled = target * 2
graph.replay()
graph.replay()
assert torch.equal(doubled.cpu(), source.cpu()[::2] * 2)
for dtype in torch.float32, torch.float16:
    square = torch.ones(256, 256, dtype=dtype).cuda()
    assert (square @ square).cpu().eq(256).all()
