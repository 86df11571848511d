"""The parts of torch that --pytorch uses. Each prints what it is asked to do."""

from collections.abc import Callable, Iterator
from types import SimpleNamespace as Group
from typing import Any

__version__ = "0.0"
profilers: list[str] = []
hooks: dict[str, Callable[..., None]] = {}


def enable(kind: str, _activities: set[str]) -> None:
    assert not profilers, "a profiler is already enabled"
    profilers.append(kind)
    print("enable", kind)


def disable() -> None:
    profilers.pop()
    print("disable")


class EmitNvtx:
    def __enter__(self) -> None:
        cuda.synchronize()
        autograd.profiler._enable_profiler("nvtx", set())


class Module:
    """Calls its children. With none, it raises."""

    def __init__(self, **children: "Module") -> None:
        self.children = children

    def named_modules(self, prefix: str) -> Iterator[tuple[str, "Module"]]:
        yield prefix, self
        for name, child in self.children.items():
            yield from child.named_modules(f"{prefix}.{name}")

    def __call__(self) -> None:
        hooks["before"](self, ())
        try:
            self.children[min(self.children, default="")]()
        finally:
            hooks["after"](self, (), None)


version = Group(cuda="13.0")
compiler = Group(is_compiling=lambda: False)
cuda = Group(synchronize=lambda: print("synchronize"))
_C = Group(_nvtx=Group(rangePushA=lambda name: print("push", name), rangePop=lambda: print("pop")))
autograd: Any = Group(
    _profiler_enabled=lambda: bool(profilers),
    _disable_profiler=disable,
    profiler=Group(emit_nvtx=EmitNvtx, _enable_profiler=enable, _prepare_profiler=print),
)
registry = Group(
    register_module_forward_pre_hook=lambda hook: hooks.update(before=hook),
    register_module_forward_hook=lambda hook, **_: hooks.update(after=hook),
)
nn = Group(modules=Group(module=registry))
