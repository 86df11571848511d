"""Healthy: trains a transformer that fills the GPU, and logs its loss every tenth step."""

import torch
from planted import main, time_steps


def run(_: bool) -> float:
    layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 2).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    tokens = torch.randn(16, 256, 1024).pin_memory()

    def step(number: int) -> None:
        loss = model(tokens.to("cuda", non_blocking=True)).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        if number % 10 == 0:
            loss.item()

    return time_steps(30, step)


main(run)
