"""Runs a deep, narrow model on one token at a time. The twin replays a graph."""

import torch
from planted import main, time_steps


def run(is_fixed: bool) -> float:
    kinds = (lambda: torch.nn.LayerNorm(512), lambda: torch.nn.Linear(512, 512), torch.nn.GELU)
    model = torch.nn.Sequential(*(make() for _ in range(24) for make in kinds)).cuda()
    token = torch.randn(1, 512, device="cuda")

    @torch.no_grad()
    def decode(_: int) -> None:
        token.copy_(model(token))  # planted: launch_bound

    if not is_fixed:
        return time_steps(80, decode)
    decode(0)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        decode(0)
    return time_steps(80, lambda _: graph.replay())


main(run)
