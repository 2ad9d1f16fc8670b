"""A race's figures as Markdown tables."""

import html
import re
from collections.abc import Callable

from bench.results import OURS, PEERS, Meeting, Race, Result, advantage, advantages, mean, ratio_text

BUILDERS = "ingot", "ingot-O"


def plain(text: str) -> str:
    """Names come from users' folders. An underscore inside a word means nothing to Markdown."""
    return re.sub(r"([\\`*\[\]|~]|\b_|_\b)", r"\\\1", html.escape(" ".join(text.split()), quote=False))


def table(heads: list[str], rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(map(plain, row)) + " |" for row in (heads, *rows)]
    return "\n".join([lines[0], "|---" + "|--:" * (len(heads) - 1) + "|", *lines[1:]])


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def engines_in(races: dict[str, Race]) -> dict[str, str]:
    present = {engine for race in races.values() for engine in (*race["results"], *race["failures"])}
    return {engine: title for engine, title in (PEERS | OURS).items() if engine in present}


def cells(race: Race, engines: dict[str, str], figure: Callable[[Result], float]) -> list[str]:
    texts = dict.fromkeys(race["failures"], "failed")
    texts |= {engine: number(figure(result)) for engine, result in race["results"].items()}
    return [texts.get(engine, "") for engine in engines]


def summary_table(meeting: Meeting) -> str:
    rows = []
    for suite, races in meeting["suites"].items():
        row = [suite]
        for ours in BUILDERS:
            ratios = advantages(races.values(), ours)
            row += [ratio_text(mean(ratios)), ratio_text(min(ratios, default=None))]
        rows.append(row + [ratio_text(mean(advantages(races.values(), ours, "first"))) for ours in OURS])
    speeds = [head for ours in BUILDERS for head in (OURS[ours], "worst")]
    return table(["Suite", *speeds, *[f"First result, {title}" for title in OURS.values()]], rows)


def call_table(races: dict[str, Race]) -> str:
    engines = {engine: title for engine, title in engines_in(races).items() if engine != "ingot-jit"}
    rows = [
        [name, *cells(race, engines, lambda result: 1e6 * result["seconds"])]
        + [ratio_text(advantage(race, ours)) for ours in BUILDERS]
        for name, race in races.items()
    ]
    return table(["Call, µs", *engines.values(), *[f"Speed, {OURS[ours]}" for ours in BUILDERS]], rows)


def first_result_table(races: dict[str, Race]) -> str:
    engines = engines_in(races)
    rows = [
        [name, *cells(race, engines, lambda result: 1e3 * result["first"])]
        + cells(race, {"ingot-O": ""}, lambda result: 1e3 * (result["load"] or 0))
        for name, race in races.items()
    ]
    return table(["First result, ms", *engines.values(), "-O, built already"], rows)


def memory_table(races: dict[str, Race]) -> str:
    engines = engines_in(races)
    rows = [
        [name, *cells(race, engines, lambda result: result["memory"] / 1e6)] for name, race in races.items()
    ]
    return table(["Peak memory, MB", *engines.values()], rows)


def conditions(meeting: Meeting) -> str:
    versions = {
        PEERS.get(engine, "Ingot"): result["version"]
        for races in meeting["suites"].values()
        for race in races.values()
        for engine, result in race["results"].items()
    }
    threads = f"{meeting['threads']} thread{'s' * (meeting['threads'] > 1)}"
    return plain(f"{meeting['cpu']}, {threads}. {', '.join(map(' '.join, versions.items()))}.")


def all_tables(meeting: Meeting) -> str:
    parts = [conditions(meeting), summary_table(meeting)]
    for suite, races in meeting["suites"].items():
        parts += [f"### {plain(suite)}", call_table(races), first_result_table(races), memory_table(races)]
    return "\n\n".join(parts)
