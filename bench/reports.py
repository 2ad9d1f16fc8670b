"""Prints the JSON of bench/race as Markdown tables, and draws it."""

import argparse
import json
from pathlib import Path

from bench.chart import chart
from bench.results import Meeting
from bench.tables import all_tables


def main() -> None:
    parser = argparse.ArgumentParser("bench/report", description=__doc__)
    parser.add_argument(
        "files", nargs="+", type=Path, help="a later file's workloads replace an earlier one's"
    )
    parser.add_argument("--chart", type=Path, help="the SVG file to write")
    arguments = parser.parse_args()

    meetings: list[Meeting] = [json.loads(file.read_text()) for file in arguments.files]
    whole = meetings[0]
    for meeting in meetings[1:]:
        if (meeting["cpu"], meeting["threads"]) != (whole["cpu"], whole["threads"]):
            parser.error("the files differ in their CPU or their threads")
        for suite, races in meeting["suites"].items():
            whole["suites"].setdefault(suite, {}).update(races)
    print(all_tables(whole))
    if arguments.chart:
        arguments.chart.write_text(chart(whole), encoding="utf-8")


if __name__ == "__main__":
    main()
