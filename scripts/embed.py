#!/usr/bin/env python3
"""Write the table of codegen/build/embedded.h: the given files, and the project's headers that they include."""

import argparse
import json
import re
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include "([^"]+)"', re.MULTILINE)


def gather(root: Path, inputs: list[Path]) -> dict[str, Path]:
    """Archives go by their file name, and sources by their path from the root."""
    files = {path.name: path.resolve() for path in inputs if path.suffix == ".a"}
    pending = [path.resolve() for path in inputs if path.suffix != ".a"]
    for path in pending:
        name = str(path.relative_to(root))
        if name not in files:
            files[name] = path
            pending.extend(root / header for header in INCLUDE.findall(path.read_text(encoding="utf-8")))
    return files


def quoted(text: object) -> str:
    return json.dumps(str(text), ensure_ascii=False)


def table(files: dict[str, Path]) -> str:
    lines = ['#include "codegen/build/embedded.h"']
    rows = []
    for number, (name, path) in enumerate(files.items()):
        label = f"embedded_{number}"
        assembly = f".pushsection .rodata\n.balign 8\n{label}: .incbin {quoted(path)}\n.byte 0\n.popsection"
        lines.append(f"__asm__({quoted(assembly)});")
        lines.append(f'extern const char {label}[] __attribute__((visibility("hidden")));')
        rows.append(f"    {{{quoted(name)}, {label}, {path.stat().st_size}}},")
    return "\n".join([*lines, "const EmbeddedFile embedded_files[] = {", *rows, "    {0},", "};", ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("root", "output", "depfile"):
        parser.add_argument(name, type=Path)
    parser.add_argument("inputs", type=Path, nargs="+")
    args = parser.parse_args()

    files = gather(args.root.resolve(), args.inputs)
    args.output.write_text(table(files), encoding="utf-8")
    needed = " ".join(str(path).replace(" ", "\\ ") for path in files.values())
    args.depfile.write_text(f"{args.output}: {needed}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
