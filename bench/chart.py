"""A race as an SVG chart: for each workload, bars from the fastest peer's speed to Ingot's."""

import math
from xml.etree.ElementTree import Element, SubElement, tostring

from bench.results import OURS, Meeting, advantage, advantages, mean, ratio_text

WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 760, 220, 700, 72, 24, 10
COLOURS = {"ingot-O": "#2a6fb0", "ingot": "#d9822b"}

Row = tuple[str, bool, list[float | None]]  # its name, whether it is a suite, and a ratio for each colour


def add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> None:
    spelled = {
        name.replace("_", "-"): f"{value:.1f}" if isinstance(value, float) else str(value)
        for name, value in attributes.items()
    }
    SubElement(parent, tag, spelled).text = text and "".join(c if c.isprintable() else "\ufffd" for c in text)


def rows_of(meeting: Meeting) -> list[Row]:
    rows: list[Row] = []
    for suite, races in meeting["suites"].items():
        rows.append((f"{suite} (mean)", True, [mean(advantages(races.values(), ours)) for ours in COLOURS]))
        rows += [(name, False, [advantage(race, ours) for ours in COLOURS]) for name, race in races.items()]
    return rows


def chart(meeting: Meeting) -> str:
    rows = rows_of(meeting)
    powers = [math.log2(ratio) for _, _, ratios in rows for ratio in ratios if ratio]
    low, high = math.floor(min([-1, *powers])), math.ceil(max([2, *powers]))
    height = TOP + ROW * len(rows) + 12

    def x_of(ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(ratio) - low) / (high - low)

    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", width=str(WIDTH), height=str(height))
    svg.attrib |= {"viewBox": f"0 0 {WIDTH} {height}", "font-family": "sans-serif", "font-size": "12"}
    add(svg, "rect", width="100%", height="100%", fill="#fff")
    add(svg, "text", "Speed against the fastest peer", x=12, y=22, font_size=15, font_weight="bold")
    add(svg, "text", f"{meeting['cpu']}, threads: {meeting['threads']}", x=12, y=40)
    for position, (ours, colour) in enumerate(COLOURS.items()):
        add(svg, "rect", x=RIGHT - 90 + 60 * position, y=13, width=BAR, height=BAR, fill=colour)
        add(svg, "text", OURS[ours], x=RIGHT - 76 + 60 * position, y=22)
    for power in range(low, high + 1):
        x = x_of(2**power)
        add(svg, "line", x1=x, x2=x, y1=TOP - 4, y2=height - 10, stroke="#e4e4e4" if power else "#222")
        add(svg, "text", f"{2**power:g}x", x=x, y=TOP - 10, text_anchor="middle")

    for position, (name, is_suite, ratios) in enumerate(rows):
        top, weight = TOP + ROW * position, "bold" if is_suite else "normal"
        add(svg, "text", name, x=12 if is_suite else 24, y=top + BAR + 4, font_weight=weight)
        for y, colour, ratio in zip((top, top + BAR), COLOURS.values(), ratios, strict=True):
            start, end = sorted((x_of(1), x_of(ratio or 1)))
            add(svg, "rect", x=start, y=y, width=end - start, height=BAR - 1, fill=colour)
            add(svg, "text", ratio_text(ratio), x=end + 4, y=y + BAR - 2, font_size=10, font_weight=weight)
    return tostring(svg, "unicode") + "\n"
