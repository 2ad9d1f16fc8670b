#!/usr/bin/env python3
"""Write the runtime into the compiler, as the tables of codegen/build/embedded.h."""

import argparse
import json
import re
import subprocess
from pathlib import Path

INCLUDE = re.compile(r'\s*#\s*include "([^"]+)"')
GUARD = re.compile(r"^#ifndef (\w+_H)\n#define \1$", re.MULTILINE)
DECLARATION = re.compile(r"^(?:extern )?(?!static|\w*INLINE)(\w[\w *]*?\b(\w+)[(\[])", re.MULTILINE)
PROTOTYPE = re.compile(r"(?!typedef)\w+ (\w+)(?:\(.*\))?")
KERNEL_HEADER = "runtime/kernel.h"
# The operations on strips serve only code that libtcc compiles.
STRIPS = "runtime/span/"

# The branches of #if that enclose a line, each by the line that opens it.
Branches = tuple[int, ...]


class Amalgam:
    """Sources joined into one text, with the project's headers in place of their #include lines."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.lines: list[str] = []
        self.files: set[str] = set()
        self.included: set[tuple[str, Branches]] = set()

    def add(self, name: str, branches: Branches = ()) -> None:
        """A guarded header is left out if it is already in one of the branches that enclose this place."""
        if any((name, branches[:depth]) in self.included for depth in range(len(branches) + 1)):
            return
        text = (self.root / name).read_text(encoding="utf-8")
        self.files.add(name)
        guard = GUARD.search(text)
        if guard:
            self.included.add((name, branches))
        for line in text.splitlines():
            if line.startswith(("#el", "#endif")):
                branches = branches[:-1]
            if line.startswith(("#el", "#if")) and not (guard and line == f"#ifndef {guard[1]}"):
                branches += (len(self.lines),)
            if header := INCLUDE.match(line):
                self.add(header[1], branches)
            else:
                self.lines.append(line)

    def text(self) -> str:
        return "\n".join(self.lines) + "\n"


def symbols(archives: list[Path], kind: str) -> set[str]:
    command = ["nm", "--extern-only", "--just-symbols", kind, *map(str, archives)]
    names = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    return {name for name in names if name.isidentifier() and name != "_GLOBAL_OFFSET_TABLE_"}


def made_private(text: str, names: set[str]) -> str:
    """With internal linkage, unused parts are dropped, and several models fit in one program."""
    return DECLARATION.sub(lambda m: f"RUNTIME_PRIVATE {m[1]}" if m[2] in names else m[0], text)


def split_prototypes(expanded: str, headers: str) -> tuple[str, dict[str, str]]:
    """Takes out the prototypes that no header mentions, so libtcc parses only those that a model uses."""
    mentioned = set(re.findall(r"\w+", headers))
    kept = []
    optional = {}
    for statement in filter(None, map(str.strip, expanded.split(";"))):
        prototype = PROTOTYPE.fullmatch(statement)
        if prototype and prototype[1] not in mentioned:
            optional[prototype[1]] = f"{statement};"
        else:
            kept.append(f"{statement};\n")
    return "".join(kept), optional


def prototype_table(prototypes: dict[str, str]) -> list[str]:
    """Rows of characters, unlike pointers, need no relocation when the compiler starts."""
    rows = [f"    {{{quoted(name)}, {quoted(text)}}}," for name, text in sorted(prototypes.items())]
    count = f"const size_t embedded_prototype_count = {len(rows)};"
    return ["const EmbeddedPrototype embedded_prototypes[] = {", *rows, "};", count]


def quoted(text: object) -> str:
    return json.dumps(str(text), ensure_ascii=False)


def file_table(files: dict[str, Path]) -> list[str]:
    lines = []
    rows = []
    for number, (name, path) in enumerate(files.items()):
        label = f"embedded_{number}"
        assembly = f".pushsection .rodata\n.balign 8\n{label}: .incbin {quoted(path)}\n.byte 0\n.popsection"
        lines.append(f"__asm__({quoted(assembly)});")
        lines.append(f'extern const char {label}[] __attribute__((visibility("hidden")));')
        rows.append(f"    {{{quoted(name)}, {label}, {path.stat().st_size}}},")
    return [*lines, "const EmbeddedFile embedded_files[] = {", *rows, "    {0},", "};"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("root", "output", "depfile"):
        parser.add_argument(name, type=Path)
    parser.add_argument(
        "inputs", type=Path, nargs="+", help="archives, sources, headers and expanded headers"
    )
    args = parser.parse_args()
    root = args.root.resolve()
    archives = [path.resolve() for path in args.inputs if path.suffix == ".a"]
    sources = [str(path.resolve().relative_to(root)) for path in args.inputs if path.suffix in (".c", ".h")]
    (expanded,) = (path for path in args.inputs if path.suffix == ".i")
    defined = symbols(archives, "--defined-only")
    imports = symbols(archives, "--undefined-only") - defined

    amalgam = Amalgam(root)
    amalgam.add(KERNEL_HEADER)
    headers = amalgam.files | {name for name in sources if name.endswith(".h")}
    texts = {"declarations.h": amalgam.text()}
    texts[expanded.name], prototypes = split_prototypes(expanded.read_text(encoding="utf-8"), amalgam.text())
    for name in sources:
        if name.endswith(".c") and not name.startswith(STRIPS):
            amalgam.add(name)
    texts["definitions.h"] = made_private(amalgam.text(), defined)

    files = {path.name: path for path in archives} | {name: root / name for name in sorted(headers)}
    for name, text in texts.items():
        files[name] = args.output.resolve().with_name(f"embedded_{name}")
        files[name].write_text(text, encoding="utf-8")
    names = "".join(f"{quoted(name)}, " for name in sorted(imports))
    lines = ['#include "codegen/build/embedded.h"', *file_table(files), *prototype_table(prototypes)]
    lines.append(f"const char *const embedded_imports[] = {{{names}NULL}};\n")
    args.output.write_text("\n".join(lines), encoding="utf-8")
    needed = " ".join(str(root / name).replace(" ", "\\ ") for name in sorted(amalgam.files))
    args.depfile.write_text(f"{args.output}: {needed}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
