"""500 negations, of which the middle 300 run under torch.profiler."""

import torch
from turn import turn

numbers = torch.empty(1024, device="cuda")


def negate(count: int) -> None:
    for _ in range(count):
        numbers.neg_()
    torch.cuda.synchronize()


with turn():
    negate(100)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]):
        negate(300)
    negate(100)
