"""What the race needs of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from bench.case import Array, Case

Call = Callable[[], object]


class Engine(ABC):
    version = ""
    load_seconds: float | None = None  # to the first result from compiled code, if that is a step of its own

    def __init__(self, case: Case, threads: int) -> None:
        self.case, self.threads = case, threads
        self.inputs, self.expected = case.inputs(), case.expected()

    @abstractmethod
    def load_library(self) -> None:
        """Does what a process does once, whatever its models. It is not timed."""

    @abstractmethod
    def first_result(self) -> list[Array]:
        """Goes from the model's file to its outputs."""

    @abstractmethod
    def fastest_call(self, outputs: list[Array]) -> Call:
        """Gives the quickest way to run again. It may write into the outputs, which outlive it."""
