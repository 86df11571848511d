"""Integrates a small system with hundreds of tiny operators. The twin replays a graph."""

import torch
from planted import main, time_steps


def run(is_fixed: bool) -> float:
    state = torch.rand(4096, device="cuda")

    def integrate() -> None:
        angle = state
        for _ in range(50):
            angle = angle - 0.01 * torch.sin(angle) + 0.001  # planted: launch_bound
        state.copy_(angle)

    if not is_fixed:
        return time_steps(60, lambda _: integrate())
    integrate()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        integrate()
    return time_steps(60, lambda _: graph.replay())


main(run)
