"""Keeps a GPU busy about half of the time with matrix products, until its input closes."""

import select
import sys
import time

import torch

matrix = torch.randn(4096, 4096, device="cuda")
torch.mm(matrix, matrix).sum().item()
print("ready", flush=True)
pause_s = 0.0
while not select.select([sys.stdin], [], [], pause_s)[0]:
    began = time.perf_counter()
    for _ in range(4):
        torch.mm(matrix, matrix)
    torch.cuda.synchronize()
    pause_s = time.perf_counter() - began
