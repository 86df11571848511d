"""Reads two figures back after every step, so that removing either wait alone gains little."""

import torch
from planted import main, perceptron, time_steps


def run(is_fixed: bool) -> float:
    model = perceptron(1024, 2)
    batch = torch.randn(4096, 1024, device="cuda")
    figures = []

    @torch.no_grad()
    def step(number: int) -> None:
        sum(range(10000))  # Stands for the bookkeeping of a step.
        scores = model(batch)
        mean, best = scores.mean(), scores.max()
        figures.append(mean if is_fixed else mean.item())  # planted: sync
        figures.append(best if is_fixed else best.item())  # planted: sync

    return time_steps(150, step)


main(run)
