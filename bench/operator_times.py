"""Times each family of operators alone, beside ONNX Runtime, and flags what is slower or grows too fast."""

import argparse
import ctypes
import itertools
import re
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from bench.case import Case, aligned_copy, relative_error
from bench.engine import Call, Engine
from bench.families import FAMILIES, TYPES, Family
from bench.ours import Jit, OptimisedSharedObject
from bench.peers import OnnxRuntime

BUILDERS: dict[str, type[Engine]] = {"libtcc": Jit, "cc": OptimisedSharedObject}
SHRINKAGE = {"small": 100, "tenth": 10, "large": 1}
ROUNDS, ROUND_SECONDS = 4, 0.002
TOLERANCE = 1e-3
GROWTH_LIMIT = 30  # at ten times the work, which may also leave a cache
LEAST_BYTES = 1 << 16  # below which the allocator's own noise would count as growth


@dataclass
class Cost:
    seconds: float
    bytes: int
    error: float


class HeapUse(ctypes.Structure):
    """glibc's mallinfo2."""

    _fields_ = (("counts", ctypes.c_size_t * 10),)


def heap_bytes() -> int:
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = HeapUse
    _, _, _, _, mapped, _, _, allocated, _, _ = mallinfo2().counts
    return int(mapped + allocated)


def quickest_call(call: Call) -> float:
    best, end = np.inf, time.perf_counter() + ROUND_SECONDS
    while (start := time.perf_counter()) < end or best == np.inf:
        call()
        best = min(best, time.perf_counter() - start)
    return best


def write_case(folder: Path, family: Family, dtype: str, n: int, dynamic: bool) -> Case | None:
    """None if ONNX Runtime does not have the family in that type."""
    model, inputs = family.build(dtype, n, dynamic)
    case = Case(folder)
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(model, case.model)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # its threads would race where a scatter names a place twice
    try:
        expected = onnxruntime.InferenceSession(case.model, options).run(None, inputs)
    except Exception:  # its errors have no base class of their own
        return None
    np.savez(folder / "inputs.npz", allow_pickle=False, **inputs)
    np.savez(folder / "expected.npz", *expected)
    return case


def measure(case: Case, engines: list[Engine]) -> list[Cost]:
    """The engines take turns, so that all meet the same noise."""
    costs, calls, outputs = [], [], []
    for engine in engines:
        engine.load_library()
        before = heap_bytes()
        found = engine.first_result()
        held = heap_bytes() - before
        costs.append(Cost(np.inf, held, max(map(relative_error, found, case.expected()))))
        outputs.append([aligned_copy(y) for y in found])
        calls.append(engine.fastest_call(outputs[-1]))
    for _, (cost, call) in itertools.product(range(ROUNDS), zip(costs, calls, strict=True)):
        cost.seconds = min(cost.seconds, quickest_call(call))
    return costs


def remarks(ours: Cost, peer: Cost, tenth: Cost | None) -> str:
    flags = {
        "DIFFERS": ours.error > TOLERANCE,
        "slower": ours.seconds > peer.seconds,
        "TIME-GROWS": tenth and ours.seconds > GROWTH_LIMIT * tenth.seconds,
        "MEMORY-GROWS": tenth and ours.bytes > GROWTH_LIMIT * max(tenth.bytes, LEAST_BYTES),
    }
    return " ".join(flag for flag, applies in flags.items() if applies)


def report(family: Family, dtype: str, shapes: str, options: argparse.Namespace, folder: Path) -> None:
    costs: dict[str, list[Cost]] = {}
    for size in (size for size in SHRINKAGE if size in options.sizes):
        name = f"{family.name}-{dtype}-{shapes}-{size}"
        n = max(family.large // SHRINKAGE[size], 1)
        case = write_case(folder / name, family, dtype, n, shapes == "dynamic")
        if not case:
            return
        engines = [OnnxRuntime(case, 1), *(BUILDERS[builder](case, 1) for builder in options.builders)]
        try:
            peer, *costs[size] = measure(case, engines)
        except RuntimeError as error:
            print(f"{name:48} FAILED {error}", flush=True)
            return
        line = f"{name:48} peer {peer.seconds * 1e6:8.1f}"
        for i, (builder, ours) in enumerate(zip(options.builders, costs[size], strict=True)):
            tenth = costs["tenth"][i] if size == "large" and "tenth" in costs else None
            line += f"  {builder} {ours.seconds * 1e6:8.1f} {peer.seconds / ours.seconds:5.2f}x"
            line += f" {remarks(ours, peer, tenth):6}"
        print(line.rstrip(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/operators", description=f"{__doc__} Times are microseconds.")
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for families' names")
    parser.add_argument("--types", nargs="+", choices=TYPES, default=list(TYPES))
    parser.add_argument("--shapes", nargs="+", choices=("static", "dynamic"), default=["static", "dynamic"])
    parser.add_argument("--sizes", nargs="+", choices=SHRINKAGE, default=list(SHRINKAGE))
    parser.add_argument("--builders", nargs="+", choices=BUILDERS, default=list(BUILDERS))
    parser.add_argument("--keep", type=Path, help="a folder to leave the models and their inputs in")
    options = parser.parse_args()
    onnxruntime.set_default_logger_severity(4)
    families = [family for family in FAMILIES if re.search(options.pattern, family.name)]
    for family, dtype, shapes in itertools.product(families, options.types, options.shapes):
        with tempfile.TemporaryDirectory() as folder:
            report(family, dtype, shapes, options, options.keep or Path(folder))


if __name__ == "__main__":
    main()
