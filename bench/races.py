"""Races Ingot against other engines on the same models, in alternating rounds on the same cores."""

import argparse
import contextlib
import json
import math
import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from bench.case import Case, cache_folder
from bench.results import OURS, PEERS, Meeting, Race, advantage, ratio_text
from bench.tables import summary_table
from bench.workloads import SUITES
from bench.workloads.workload import Workload

TURN_SECONDS = 0.15
SPINNING_SECONDS = 0.1  # for the last engine's idle threads to fall asleep


@dataclass(frozen=True)
class Entry:
    suite: str
    case: Case
    workload: Workload | None = None

    def engines(self) -> list[str]:
        inductor = ["inductor"] if self.workload and self.workload.races_inductor else []
        xla = ["xla"] if self.workload and self.workload.for_jax else []
        return ["onnxruntime", "openvino", *inductor, *xla, *OURS]


class Contestant:
    """The near end of bench.contestant. An answer is empty if the process has ended."""

    def __init__(self, engine: str, case: Case, threads: int, log: TextIO) -> None:
        python = cache_folder() / "onnxruntime/bin/python" if engine == "onnxruntime" else sys.executable
        command = [str(python), "-m", "bench.contestant", engine, str(case.folder), str(threads)]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, bufsize=0
        )

    def answer(self, question: str = "") -> bytes:
        assert self.process.stdin and self.process.stdout
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(question.encode())
        return self.process.stdout.readline()

    def close(self) -> None:
        self.process.communicate()


def start_again(race: Race, case: Case, threads: int, log: TextIO) -> None:
    """Keeps each engine's quickest start."""
    for engine, result in race["results"].items():
        with contextlib.closing(Contestant(engine, case, threads, log)) as contestant:
            again = json.loads(contestant.answer() or "null")
        if again and again["first"] < result["first"]:
            result["first"], result["load"] = again["first"], again["load"]


def run_race(case: Case, engines: list[str], threads: int, rounds: int, starts: int) -> Race:
    race = Race(results={}, failures={})
    contestants = {}
    with open(cache_folder() / "race.log", "a") as log, contextlib.ExitStack() as stack:
        stopped = f"it stopped; see {log.name}"
        for engine in engines:
            contestant = stack.enter_context(contextlib.closing(Contestant(engine, case, threads, log)))
            result = json.loads(contestant.answer() or "null")
            if result and result["error"] <= case.tolerance():
                contestants[engine], race["results"][engine] = contestant, result | {"seconds": math.inf}
            else:
                race["failures"][engine] = f"it is off by {result['error']:.1e}" if result else stopped

        for _ in range(starts - 1):
            start_again(race, case, threads, log)
        for _ in range(rounds):
            for engine, result in list(race["results"].items()):
                time.sleep(SPINNING_SECONDS if threads > 1 else 0)
                if seconds := contestants[engine].answer(f"{TURN_SECONDS}\n"):
                    result["seconds"] = min(result["seconds"], float(seconds))
                else:
                    race["failures"][engine] = stopped
                    del race["results"][engine]
    return race


def entries_named(name: str) -> Iterator[Entry]:
    """A suite, a workload, a case's folder, or a folder of those."""
    for suite, workloads in SUITES.items():
        for own_name, workload in workloads.items():
            if name in (suite, own_name):
                yield Entry(suite, Case(cache_folder() / "zoo" / own_name), workload)
    if name not in SUITES and not any(name in workloads for workloads in SUITES.values()):
        folder = Path(name).resolve()
        cases = [Case(model.parent) for model in sorted(folder.rglob("model.onnx"))]
        yield from (Entry(case.folder.parent.name, case) for case in cases if case.is_complete())


def describe(name: str, race: Race) -> str:
    times = [f"{engine} {1e6 * result['seconds']:.1f} us" for engine, result in race["results"].items()]
    ratios = [f"{OURS[ours]} {text}" for ours in OURS if (text := ratio_text(advantage(race, ours)))]
    failures = [f"\n  {engine}: {why}" for engine, why in race["failures"].items()]
    return f"{name:20} {', '.join(times)}  {', '.join(ratios)}{''.join(failures)}"


def cpu_name() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return names[0] if names else platform.machine()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "bench/race", description=__doc__, epilog=f"Suites: {', '.join(SUITES)}."
    )
    parser.add_argument("names", nargs="*", help="suites, workloads or folders of cases (every suite)")
    parser.add_argument("--threads", type=int, default=1, help="and as many cores (1)")
    parser.add_argument("--rounds", type=int, default=5, help="turns for each engine (5)")
    parser.add_argument("--starts", type=int, default=1, help="tries at the first result (1)")
    parser.add_argument("--engine", action="append", choices=[*PEERS, *OURS], help="only this; may repeat")
    parser.add_argument("--json", type=Path, help="write every figure to this file")
    parser.add_argument("--export-only", action="store_true", help="write the cases and print their folders")
    arguments = parser.parse_args()

    cores = len(os.sched_getaffinity(0))
    if not 1 <= arguments.threads <= cores or arguments.rounds < 1:
        parser.error(f"there must be 1 to {cores} threads, and a round at least")
    arguments.entries = []
    for name in arguments.names or SUITES:
        if not (entries := list(entries_named(name))):
            parser.error(f"{name} is no suite, workload or folder of cases")
        arguments.entries += entries
    return arguments


def main() -> int:
    arguments = parse_arguments()
    for entry in arguments.entries:
        if entry.workload and not entry.case.is_complete():
            print(f"Exporting {entry.case.folder.name}", file=sys.stderr)
            entry.workload.export(entry.case.folder)
    if arguments.export_only:
        print(*[entry.case.folder for entry in arguments.entries], sep="\n")
        return 0

    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-arguments.threads :])  # contestants inherit it
    meeting = Meeting(cpu=cpu_name(), threads=arguments.threads, suites={})
    has_failed = False
    for entry in arguments.entries:
        engines = [engine for engine in entry.engines() if engine in (arguments.engine or [engine])]
        race = run_race(entry.case, engines, arguments.threads, arguments.rounds, arguments.starts)
        meeting["suites"].setdefault(entry.suite, {})[entry.case.folder.name] = race
        has_failed |= any(ours in race["failures"] for ours in OURS)
        print(describe(entry.case.folder.name, race), flush=True)
        if arguments.json:
            arguments.json.write_text(json.dumps(meeting, indent=1) + "\n")
    print("\n" + summary_table(meeting))
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
