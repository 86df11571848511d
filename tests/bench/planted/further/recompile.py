"""Writes a changing number into a kernel's source, so that every step compiles it again."""

import random

import torch
from planted import main, perceptron, time_steps


def run(is_fixed: bool) -> float:
    model = perceptron(2048, 4)
    batch = torch.randn(8192, 2048, device="cuda")

    @torch.no_grad()
    def step(number: int) -> None:
        factor = 0.5 if is_fixed else random.random()
        source = f"template <typename T> T scale(T x) {{ return x * T({factor}); }}"
        scale = torch.cuda.jiterator._create_jit_fn(source)
        scale(model(batch))  # planted: recompilation

    return time_steps(6, step)


main(run)
