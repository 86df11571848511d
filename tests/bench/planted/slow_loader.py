"""Decodes each batch in the training process. The twin's loader has workers."""

import os
import zlib
from typing import Any

import torch
from planted import main, perceptron, time_steps

STEPS = 50
PACKED = zlib.compress(bytes(byte % 16 for byte in os.urandom(1 << 20)))


class Batches:
    def __len__(self) -> int:
        return STEPS + 1

    def __getitem__(self, number: int) -> Any:
        pixels = torch.frombuffer(bytearray(zlib.decompress(PACKED)), dtype=torch.uint8)
        return pixels.view(-1, 2048)


def run(is_fixed: bool) -> float:
    model = perceptron(2048, 8)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    workers = 4 if is_fixed else 0
    batches = iter(
        torch.utils.data.DataLoader(Batches(), None, num_workers=workers, pin_memory=True)
    )

    def step(number: int) -> None:
        batch = next(batches).to("cuda", non_blocking=True)  # planted: input_pipeline
        model(batch.float()).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()

    return time_steps(STEPS, step)


main(run)
