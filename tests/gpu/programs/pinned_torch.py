"""Pins memory in both of CUDA's ways, and holds it while it copies."""

import time

import torch

MIB = 1 << 20

allocated = torch.empty(64 * MIB, dtype=torch.uint8, pin_memory=True)
registered = torch.ones(48 * MIB, dtype=torch.uint8)
torch.cuda.cudart().cudaHostRegister(registered.data_ptr(), 48 * MIB, 0)
for _ in range(15):
    allocated.cuda(non_blocking=True)
    registered.cuda(non_blocking=True)
    time.sleep(0.1)
torch.cuda.synchronize()
