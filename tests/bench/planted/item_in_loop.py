"""Reads the loss back in the middle of every training step."""

import torch
from planted import main, perceptron, time_steps


def run(is_fixed: bool) -> float:
    model = perceptron(1024, 3)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    batches = torch.randn(4, 2048, 1024, device="cuda")
    losses = []

    def step(number: int) -> None:
        for batch in batches:
            loss = model(batch).square().mean()
            losses.append(loss.detach() if is_fixed else loss.item())  # planted: sync
            loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return time_steps(30, step)


main(run)
