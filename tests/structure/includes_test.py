"""Includes run one way between the folders, as the table in docs/architecture.md says."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).parents[2]

# What the files of a folder may include, beside each other. The longest folder that fits applies.
ALLOWED = {
    "include/": (),
    "runtime/": (),
    "ir/": ("include/", "runtime/operations.h", "runtime/scalar.h"),
    "frontend/": ("ir/",),
    "fuse/": ("ir/",),
    "codegen/": ("fuse/", "ir/", "runtime/"),
    "driver/": ("codegen/", "frontend/", "fuse/", "include/", "ir/", "runtime/"),
    "driver/command/": ("include/",),
}


def is_allowed(file, header):
    folder = max((folder for folder in ALLOWED if file.startswith(folder)), key=len)
    return ".." not in header and header.startswith((folder, *ALLOWED[folder]))


def includes():
    """Pairs of a file and a header of ours that it names, in either kind of bracket."""
    for path in sorted({path for folder in ALLOWED for path in (ROOT / folder).rglob("*.[ch]")}):
        for bracket, header in re.findall(r'^\s*#\s*include\s*([<"])(.*)[>"]', path.read_text(), re.M):
            if bracket == '"' or (ROOT / header).exists():
                yield str(path.relative_to(ROOT)), header


class Includes(unittest.TestCase):
    def test_they_run_one_way(self):
        found = list(includes())
        self.assertIn(("driver/job.c", "driver/job.h"), found)
        self.assertEqual([pair for pair in found if not is_allowed(*pair)], [])

    def test_the_other_way_would_be_noticed(self):
        self.assertFalse(is_allowed("ir/graph.c", "fuse/fuse.h"))
        self.assertFalse(is_allowed("ir/graph.c", "ir/../fuse/fuse.h"))
        self.assertFalse(is_allowed("driver/command/main.c", "driver/job.h"))


if __name__ == "__main__":
    unittest.main()
