"""Compiling, saving, loading and pickling, and the programs of the manual and of examples/."""

import contextlib
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

import ingot

ROOT = Path(__file__).resolve().parents[2]
SCALE = "def @main(%x: Tensor[(n, 2), float32], %w: Tensor[(2), float32]) { %x * %w }"
X = np.float32([[1, 2], [3, 4]])


def scaler(*factors, **options):
    return ingot.compile(SCALE, params={"w": np.float32(factors)}, **options)


class InFolder(unittest.TestCase):
    def setUp(self):
        self.enterContext(contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory())))


class Compiling(InFolder):
    def test_takes_files_and_pins(self):
        Path("scale.relay").write_text(SCALE)
        np.savez("weights.npz", w=X[0])
        for model in (
            ingot.compile("scale.relay", params="weights.npz", dims={"n": 2}, fuse="none"),
            ingot.compile(Path("scale.relay"), params={"w": X.T[:, 0]}, shapes={"x": X.shape}, optimize=True),
        ):
            self.assertEqual(model.inputs, (("x", "float32", (2, 2)),))
            assert_array_equal(model(X), X * X[0])

    def test_fails_with_the_compilers_message(self):
        for error, message, source, options in [
            (ingot.ModelError, "1:.*frobnicate", "def @main(%x: int32) { frobnicate(%x) }", {}),
            (ingot.ModelError, "missing.onnx", "missing.onnx", {}),
            (ingot.ModelError, "ONNX", b"\xff\xff", {}),
            (ingot.ModelError, "null character", SCALE + "\0", {}),
            (ingot.ModelError, "1 to 1024", SCALE, {"threads": 0}),
            (ingot.UsageError, "no target z80", SCALE, {"target": "z80"}),
            (ingot.UsageError, "no fusion mode", SCALE, {"fuse": "some"}),
            (TypeError, "optimise", SCALE, {"optimise": True}),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                ingot.compile(source, **options)

    def test_works_from_several_threads(self):
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(lambda factor: scaler(factor, 1)(X)[0, 0], range(40)))
        self.assertEqual(results, list(range(40)))


class Saving(InFolder):
    def test_writes_each_kind_of_file(self):
        model = scaler(2, 3)
        model.save("scale.c", name="other")
        self.assertIn("other_call(", Path("scale.h").read_text())
        model.save("scale.so", target="portable", optimize=True)
        loaded = ingot.load("scale.so")
        self.assertEqual((loaded.name, loaded.target), ("scale", "portable"))
        assert_array_equal(loaded(x=X), model(X))
        self.assertRaisesRegex(ingot.UsageError, "must end in", model.save, "scale.txt")
        self.assertRaisesRegex(ingot.UsageError, "no source", loaded.save, "again.so")
        self.assertRaisesRegex(ingot.ModelError, "missing.so", ingot.load, "missing.so")

    def test_over_a_loaded_file_leaves_both_models_whole(self):
        models = []
        for factor in range(3):
            scaler(factor, 1).save("scale.so")
            models.append(ingot.load("scale.so"))
        models += [pickle.loads(pickle.dumps(model)) for model in models]
        self.assertEqual([model(X)[0, 0] for model in models], [0, 1, 2] * 2)

    def test_writes_what_was_compiled(self):
        weights = np.float32([2, 3])
        Path("scale.relay").write_text(SCALE)
        model = ingot.compile("scale.relay", params={"w": weights})
        weights[:] = 0
        model.save("scale.so")
        assert_array_equal(ingot.load("scale.so")(X), X * [2, 3])
        Path("scale.relay").write_text(SCALE + "\n")
        self.assertRaisesRegex(ingot.ModelError, "scale.relay has changed", model.save, "scale.so")


class Pickling(InFolder):
    def test_needs_no_file_or_compiler_in_the_other_process(self):
        scaler(2, 3).save("apart.so", separate_weights=True)
        models = [scaler(2, 3, optimize=True, threads=2), ingot.load("apart.so")]
        for path in Path().iterdir():
            path.unlink()
        script = "import pickle, sys; print([m([[1, 1]]).tolist() for m in pickle.load(sys.stdin.buffer)])"
        environment = {"PYTHONPATH": Path(ingot.__file__).parents[1], "PATH": ""}
        printed = subprocess.check_output(
            [sys.executable, "-c", script], input=pickle.dumps(models), env=environment
        )
        self.assertEqual(printed, b"[[[2.0, 3.0]], [[2.0, 3.0]]]\n")


class Programs(InFolder):
    def test_of_the_manual_run(self):
        shutil.copytree(ROOT / "examples", "examples")
        blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
        self.assertTrue(blocks)
        subprocess.run([sys.executable, "-c", "\n".join(blocks)], check=True)

    def test_among_the_examples_run(self):
        for name, part in ("stream.py", "frame  4: level 0.4"), ("score_on_dask.py", "scored 1000000 rows"):
            self.assertIn(
                part, subprocess.check_output([sys.executable, ROOT / "examples" / name], text=True)
            )


if __name__ == "__main__":
    unittest.main()
