"""Times one call of a model through each interface. Start it with bench/interfaces."""

import argparse
import subprocess
import tempfile
import time
import timeit
from pathlib import Path
from typing import Any

import numpy as np

import ingot

BATCH_SECONDS = 0.002
BUDGET_SECONDS = 4
LEAST_ROUNDS = 10
STATEMENTS = {
    "Python, `model(x)`": "model({inputs})",
    "Python, `run_into`": "model.run_into(outputs, {inputs})",
    "Python, `InferenceSession.run`": "session.run(None, feed)",
}


def python_timers(session: ingot.InferenceSession, feed: dict[str, Any]) -> dict[str, timeit.Timer]:
    inputs = {f"x{position}": tensor for position, tensor in enumerate(feed.values())}
    scope = {
        "session": session,
        "feed": feed,
        "model": session.model,
        "outputs": session.model(*feed.values()),
    }
    return {
        name: timeit.Timer(
            text.format(inputs=", ".join(inputs)), timer=time.thread_time, globals=scope | inputs
        )
        for name, text in STATEMENTS.items()
    }


def race(timers: dict[str, timeit.Timer], program: subprocess.Popen[str]) -> dict[str, float]:
    """The best batch of each. They take turns, so that a busy spell of the machine slows them all."""
    assert program.stdin and program.stdout
    once = min(next(iter(timers.values())).repeat(3, 1))
    calls = max(1, round(BATCH_SECONDS / once))
    names = ["Compiled model, `model_run`", "libingot, `ingot_run`", *timers]
    rounds = []
    for _ in range(max(LEAST_ROUNDS, round(BUDGET_SECONDS / (calls * once * len(names))))):
        print(calls, file=program.stdin, flush=True)
        from_c = map(float, program.stdout.readline().split())
        rounds.append([*from_c, *(timer.timeit(calls) / calls for timer in timers.values())])
    return dict(zip(names, np.min(rounds, axis=0), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/interfaces", description=__doc__)
    parser.add_argument("program", help=argparse.SUPPRESS)
    parser.add_argument("model", type=Path)
    parser.add_argument("inputs", help="a .npz file")
    args = parser.parse_args()

    session = ingot.InferenceSession(args.model, threads=1)
    with np.load(args.inputs) as given, tempfile.TemporaryDirectory() as folder:
        feed = {port.name: given[port.name] for port in session.model.inputs}
        np.savez(f"{folder}/inputs.npz", *feed.values())
        session.model.save(f"{folder}/model.so")
        command = [args.program, args.model, f"{folder}/inputs.npz", f"{folder}/model.so"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as program:
            for name, seconds in race(python_timers(session, feed), program).items():
                print(f"| {name} | {1e6 * seconds:,.2f} µs |")


if __name__ == "__main__":
    main()
