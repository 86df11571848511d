"""Sends each batch to the GPU from ordinary memory."""

import torch
from planted import main, perceptron, time_steps


def run(is_fixed: bool) -> float:
    model = perceptron(2048, 3)
    batches = [torch.ones(4096, 2048, pin_memory=is_fixed) for _ in range(2)]

    @torch.no_grad()
    def step(number: int) -> None:
        batch = batches[number % 2].to("cuda", non_blocking=is_fixed)  # planted: pageable_copy
        model(batch).argmax(dim=1)

    return time_steps(30, step)


main(run)
