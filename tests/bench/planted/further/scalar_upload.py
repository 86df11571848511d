"""Makes a constant tensor on the GPU within each block of a model."""

import torch
from planted import main, perceptron, time_steps


def run(is_fixed: bool) -> float:
    blocks = [perceptron(1024, 2) for _ in range(6)]
    batch = torch.randn(2048, 1024, device="cuda")
    kept = torch.tensor(0.5, device="cuda")

    @torch.no_grad()
    def step(number: int) -> None:
        hidden = batch
        for block in blocks:
            scale = kept if is_fixed else torch.tensor(0.5, device="cuda")  # planted: blocking_copy
            hidden = hidden + scale * block(hidden)

    return time_steps(60, step)


main(run)
