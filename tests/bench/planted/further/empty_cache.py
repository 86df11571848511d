"""Hands PyTorch's cached memory back to the driver after every step."""

import torch
from planted import main, perceptron, time_steps


def run(is_fixed: bool) -> float:
    model = perceptron(2048, 3)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    batch = torch.randn(2048, 2048, device="cuda")

    def step(number: int) -> None:
        model(batch).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        if not is_fixed:
            torch.cuda.empty_cache()  # planted: allocation

    return time_steps(20, step)


main(run)
