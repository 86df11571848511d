"""Trains from known lines, each marked by a comment that the test looks for."""

import torch


class Net(torch.nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.first = torch.nn.Linear(256, 512)
        self.second = torch.nn.Linear(512, 16)

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        hidden = self.first(batch)  # first
        hidden = torch.tanh(hidden)  # tanh
        return self.second(hidden)  # second


model = Net().cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
batch = torch.randn(64, 256)
for _ in range(10):
    loss = model(batch.cuda()).square().mean()  # forward
    loss.backward()  # backward
    optimizer.step()  # optimize
    optimizer.zero_grad()
    loss.item()  # item

numbers = torch.zeros(1024, device="cuda")
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph), torch.cuda.nvtx.range("captured"):
    numbers.cos_()  # cos
for _ in range(10):
    graph.replay()  # replay
torch.cuda.synchronize()
