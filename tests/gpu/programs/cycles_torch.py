"""Trains, replays a CUDA graph and captures new ones, while a tracer attaches and detaches.

Usage: cycles_torch.py STOP_FILE [graphs]
"""

import sys
from pathlib import Path

import torch

torch.manual_seed(0)
layer = torch.nn.TransformerEncoderLayer(256, 4, 1024, batch_first=True)
model = torch.nn.TransformerEncoder(layer, 2, enable_nested_tensor=False).cuda()
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.randn(8, 128, 256)
total = torch.zeros(1, dtype=torch.int64, device="cuda")


def capture() -> torch.cuda.CUDAGraph:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(10):
            total.add_(1)
    return graph


def train() -> float:
    with torch.autocast("cuda", torch.bfloat16):
        loss = model(batch.cuda()).square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return float(loss.item())


train()
graphs = [capture(), capture()] if "graphs" in sys.argv else []
print("ready", flush=True)
steps = 0
while not Path(sys.argv[1]).exists():
    with torch.cuda.nvtx.range("step"):
        assert train() < 10
        if graphs and steps % 8 == 0:
            graphs[1] = capture()
        for graph in graphs:
            graph.replay()
    steps += 1
assert total.item() == 10 * len(graphs) * steps
print(f"{steps} steps")
