"""One engine in a process of its own, so that no engine's threads or allocator disturb another's.

Its arguments are the engine, the case and the threads. It prints a line of JSON after its first result.
Then it reads a number of seconds from each line, runs for that long, and prints the median time of a call.
"""

import json
import os
import re
import statistics
import sys
import time
from pathlib import Path

from bench import ours, peers
from bench.case import Case, aligned_copy, relative_error
from bench.engine import Call, Engine

ENGINES: dict[str, type[Engine]] = {
    "onnxruntime": peers.OnnxRuntime,
    "openvino": peers.OpenVino,
    "inductor": peers.Inductor,
    "xla": peers.Xla,
    "ingot-jit": ours.Jit,
    "ingot": ours.SharedObject,
    "ingot-O": ours.OptimisedSharedObject,
}
LEAST_CALLS = 3


def peak_memory() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def forget_peak_memory() -> None:
    Path("/proc/self/clear_refs").write_text("5")


def median_time(call: Call, seconds: float) -> float:
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < LEAST_CALLS or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main(name: str, folder: str, threads: str) -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what an engine prints goes to the log
    engine = ENGINES[name](Case(Path(folder)), int(threads))
    engine.load_library()

    forget_peak_memory()
    memory_before, start = peak_memory(), time.perf_counter()
    results = engine.first_result()
    first, memory = time.perf_counter() - start, peak_memory() - memory_before

    outputs = [aligned_copy(result) for result in results]
    error = max(relative_error(*pair) for pair in zip(outputs, engine.expected, strict=True))
    call = engine.fastest_call(outputs)
    figures = {"first": first, "load": engine.load_seconds, "memory": memory, "error": error}
    print(json.dumps(figures | {"version": engine.version}), file=answers)
    for line in sys.stdin:
        print(median_time(call, float(line)), file=answers)


if __name__ == "__main__":
    main(*sys.argv[1:])
