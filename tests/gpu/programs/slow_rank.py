"""Two ranks of real NCCL on one GPU. Rank 1's host is slow."""

import os
import time

import torch
import torch.distributed as dist

STEPS = 20  # Between two ranks, coming last 10 times in 11 is still within chance.

rank = int(os.environ["RANK"])
# NCCL refuses two ranks on one GPU unless it takes them to be on different hosts.
os.environ |= {"NCCL_HOSTID": f"host{rank}", "NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1"}
dist.init_process_group("nccl")
gradients = torch.ones(1000, device="cuda")
gathered = torch.ones(2000, device="cuda")
gradients *= 0.5
dist.all_gather_into_tensor(gathered, gradients)
torch.cuda.synchronize()
for _ in range(STEPS):
    time.sleep(0.1 if rank == 1 else 0)
    gradients *= 0.5
    dist.all_reduce(gradients)
    torch.cuda.synchronize()
dist.destroy_process_group()
