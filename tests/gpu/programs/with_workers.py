"""Two workers of 250 negations each, which torchrun starts, or else multiprocessing."""

import multiprocessing
import os
import sys

from turn import FLOATS, PASSES, turn

WORKERS = 2


def work() -> None:
    import torch  # Here, since the parent has no use for it, and it loads slowly.

    numbers = torch.empty(FLOATS, device="cuda")
    with turn():
        numbers.zero_()
        for _ in range(PASSES // WORKERS):
            numbers.neg_()
        torch.cuda.synchronize()


def start_workers() -> int:
    workers = [multiprocessing.get_context("spawn").Process(target=work) for _ in range(WORKERS)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    return int(any(worker.exitcode for worker in workers))


if __name__ == "__main__":
    if "LOCAL_RANK" in os.environ:
        work()
    else:
        sys.exit(start_workers())
