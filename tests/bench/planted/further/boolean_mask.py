"""Indexes with a mask, whose count must come back to the host before anything else is launched."""

import torch
from planted import main, time_steps


def run(is_fixed: bool) -> float:
    weights = torch.randn(4, 2048, 2048, device="cuda") / 45
    tokens = torch.randn(2048, 2048, device="cuda")

    def step(number: int) -> None:
        hidden = tokens
        for weight in weights:
            hidden = torch.tanh(hidden @ weight)
            means = hidden.mean(dim=1)
            kept = means * (means > 0) if is_fixed else means[means > 0]  # planted: sync
            hidden = hidden - kept.sum() / len(means)

    return time_steps(60, step)


main(run)
