"""A training step; 300 eager negations in the range "eager"; 200 more from a CUDA graph."""

import torch
from turn import FLOATS, turn

model = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.ReLU()).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
with turn():
    with torch.cuda.nvtx.range("train"):
        model(torch.ones(64, 256).cuda()).sum().backward()
        optimizer.step()
    numbers = torch.zeros(FLOATS, device="cuda")
    with torch.cuda.nvtx.range("eager"):
        for _ in range(300):
            numbers.neg_()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(20):
            numbers.neg_()
    with torch.cuda.nvtx.range("replay"):
        for _ in range(10):
            graph.replay()
    torch.cuda.synchronize()
