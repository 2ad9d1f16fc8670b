"""Compares the ingot command with ONNX Runtime and ONNX's reference evaluator on random graphs.

The two sometimes disagree with each other, so a graph passes if each output matches one of them. A graph that
fails is shrunk, and left in the current folder as random-SEED.onnx and random-SEED.npz.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator
from onnx_author import Abandoned, Array, Author, Value, build_model
from onnx_recipes import RECIPES

TOLERANCE = 1e-4
SECONDS_LIMIT = 120
PROGRESS_INTERVAL = 500
BOTH, ONLY_RUNTIME, ONLY_REFERENCE = "match both", "match only ONNX Runtime", "match only the reference"


class Failure(Exception):
    """The command refused a graph, or its results match neither."""


def generate(seed: int) -> tuple[Author, list[Value]]:
    author = Author(seed)
    left = author.between(1, 7)
    while left > 0 or not author.results:
        with suppress(Abandoned):
            author.choose(*RECIPES)(author)
            left -= 1
    read = {operand for value in author.results for operand in value.operands}
    return author, [value for value in author.results if value not in read or author.chance(0.1)]


def are_close(got: Array, expected: Array) -> bool:
    if (got.dtype, got.shape) != (expected.dtype, expected.shape):
        return False
    if got.dtype.kind != "f":
        return bool(np.array_equal(got, expected))
    return bool(np.allclose(got, expected, rtol=0, atol=TOLERANCE * float(np.abs(expected).max(initial=1))))


def summary(array: Array) -> str:
    return f"{array.dtype}{list(array.shape)} {array.ravel()}"


def run_reference(model: onnx.ModelProto, inputs: dict[str, Array]) -> list[Array]:
    """Nothing if it cannot run the graph."""
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        return [np.asarray(array) for array in ReferenceEvaluator(model).run(None, inputs)]
    return []


@dataclass
class Trial:
    command: Sequence[str]
    opset: int
    stem: Path

    def run_ingot(self, model: onnx.ModelProto, inputs: dict[str, Any]) -> list[Array]:
        onnx.save(model, f"{self.stem}.onnx")
        np.savez(f"{self.stem}.npz", **inputs)
        given = ["-i", f"{self.stem}.npz"] if inputs else []
        with tempfile.TemporaryDirectory() as folder:
            arguments = [*self.command, f"{self.stem}.onnx", *given, "-o", f"{folder}/out.npz"]
            done = subprocess.run(
                arguments, capture_output=True, text=True, timeout=SECONDS_LIMIT, check=False
            )
            if done.returncode:
                raise Failure(f"status {done.returncode}: {done.stderr}")
            with np.load(f"{folder}/out.npz") as outputs:
                return list(outputs.values())

    def judge(self, outputs: Sequence[Value], cuts: Sequence[Value] = ()) -> str:
        model, inputs = build_model(outputs, self.opset, cuts)
        results, references = self.run_ingot(model, inputs), run_reference(model, inputs)
        verdict = BOTH
        for i, (got, value) in enumerate(zip(results, outputs, strict=True)):
            matches_reference = bool(references) and are_close(got, references[i])
            if are_close(got, value.array):
                verdict = ONLY_RUNTIME if verdict == BOTH and not matches_reference else verdict
            elif matches_reference:
                verdict = ONLY_REFERENCE
            else:
                raise Failure(f"{value.name} is {summary(got)}\nbut should be {summary(value.array)}")
        return verdict

    def fails(self, outputs: Sequence[Value], cuts: Sequence[Value] = ()) -> bool:
        try:
            self.judge(outputs, cuts)
        except Failure:
            return True
        return False

    def explain(self, values: Sequence[Value], outputs: Sequence[Value]) -> None:
        """Finds the first value that fails alone, and makes inputs of as many others as it can."""
        outputs = next(([value] for value in values if self.fails([value])), outputs)
        cuts: list[Value] = []
        for value in reversed(values):
            has_one_result = value.node is not None and len(value.node.output) == 1
            if has_one_result and value not in outputs and self.fails(outputs, [*cuts, value]):
                cuts.append(value)
        print(onnx.printer.to_text(build_model(outputs, self.opset, cuts)[0]))
        try:
            self.judge(outputs, cuts)
        except Failure as failure:
            print(failure, end="\n\n")


def try_seed(ingot: str, seed: int, folder: Path) -> str:
    author, outputs = generate(seed)
    command = [ingot, "run", f"--fuse={author.choose('full', 'full', 'full', 'relay', 'none')}"]
    try:
        return Trial(command, author.opset, folder / "graph").judge(outputs)
    except Failure:
        print(f"seed {seed} fails with {command[-1]}, and shrinks to:")
        Trial(command, author.opset, Path(f"random-{seed}")).explain(author.results, outputs)
        return "fail"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ingot", help="the command")
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("end", type=int, help="the seed after the last")
    arguments = parser.parse_args()
    np.set_printoptions(threshold=40, edgeitems=8)
    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(arguments.first, arguments.end):
            verdicts[try_seed(arguments.ingot, seed, Path(folder))] += 1
            if verdicts.total() % PROGRESS_INTERVAL == 0 or seed + 1 == arguments.end:
                counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
                print(f"of {verdicts.total()} graphs, {counts}", flush=True)
    return int("fail" in verdicts)


if __name__ == "__main__":
    sys.exit(main())
