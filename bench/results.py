"""The figures of a race, as its JSON holds them, and the ratios that follow."""

import statistics
from collections.abc import Iterable
from typing import Literal, TypedDict

OURS = {"ingot-jit": "JIT", "ingot": "libtcc", "ingot-O": "-O"}
PEERS = {"onnxruntime": "ONNX Runtime", "openvino": "OpenVINO", "inductor": "TorchInductor", "xla": "XLA"}

Figure = Literal["seconds", "first", "memory"]


class Result(TypedDict):
    seconds: float  # the median call of the best round
    first: float  # from the model to its first result
    load: float | None  # from a shared object to its first result
    memory: int  # bytes by which the process grew at most, up to then
    error: float
    version: str


class Race(TypedDict):
    results: dict[str, Result]  # of the engines that gave the right answer
    failures: dict[str, str]


class Meeting(TypedDict):
    cpu: str
    threads: int
    suites: dict[str, dict[str, Race]]


def advantage(race: Race, ours: str, figure: Figure = "seconds") -> float | None:
    """The best peer's figure over ours. It is 0 if ours failed, and None if either side is absent."""
    results = race["results"]
    theirs = [results[peer][figure] for peer in PEERS if peer in results]
    if ours in race["failures"]:
        return 0
    return min(theirs) / results[ours][figure] if theirs and ours in results else None


def advantages(races: Iterable[Race], ours: str, figure: Figure = "seconds") -> list[float]:
    return [ratio for race in races if (ratio := advantage(race, ours, figure)) is not None]


def mean(ratios: list[float]) -> float | None:
    """Geometric, so that one failure makes it 0."""
    if not ratios:
        return None
    return statistics.geometric_mean(ratios) if all(ratios) else 0


def ratio_text(ratio: float | None) -> str:
    if not ratio:
        return "" if ratio is None else "failed"
    return f"{ratio:.2f}x" if ratio >= 0.1 else f"{ratio:.2g}x"
