"""What the PyTorch programs share: a model, a timed loop, and main, as in planted.cuh."""

import os
import sys
import time
from collections.abc import Callable
from typing import Any, TextIO

import torch


def perceptron(width: int, layers: int) -> Any:
    parts = [torch.nn.Linear(width, width, device="cuda") for _ in range(layers)]
    return torch.nn.Sequential(*(each for part in parts for each in (part, torch.nn.ReLU())))


def time_steps(steps: int, step: Callable[[int], object]) -> float:
    """Milliseconds for that many steps, after one that warms up."""
    step(0)
    torch.cuda.synchronize()
    start = time.perf_counter()
    for number in range(1, steps + 1):
        step(number)
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1000


def take_turn(run: Callable[[bool], float], variant: str, results: TextIO) -> None:
    variants = ["faulty", "fixed"] if variant == "both" else [variant]
    print(*(f"{each}_ms {run(each == 'fixed')}" for each in variants), file=results, flush=True)


def main(run: Callable[[bool], float]) -> None:
    torch.set_num_threads(1)
    torch.cuda.synchronize()
    # The first optimizer imports much, which need not be done while others wait for their turn.
    torch.optim.SGD([torch.zeros(1)])
    if len(sys.argv) < 4:
        take_turn(run, sys.argv[1] if len(sys.argv) > 1 else "both", sys.stdout)
        return
    with open(sys.argv[2]) as turns, open(sys.argv[3], "w") as results:
        print(os.getpid(), file=results, flush=True)
        for _ in turns:
            take_turn(run, sys.argv[1], results)
