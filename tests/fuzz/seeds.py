"""seeds.py FOLDER: fills one folder under it for each fuzzing target.

The tests must have left their models in FOLDER/relay and FOLDER/onnx, which INGOT_SEEDS asks of them.
"""

import json
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
SEEDS = Path(sys.argv[1])
ARRAYS = [
    np.float32(2).reshape(()),
    np.zeros((0, 2), np.int64),
    np.array([True, False]),
    np.arange(6, dtype=np.uint8).reshape(1, 2, 3),
    np.arange(6, dtype=np.float16).reshape(2, 3),
]
# DLPack's codes, and the letters of safetensors, by NumPy's kind.
KINDS = {"i": (0, "I"), "u": (1, "U"), "f": (2, "F"), "b": (6, "BOOL")}


def seed_path(target, name):
    (SEEDS / target).mkdir(exist_ok=True)
    return SEEDS / target / str(name)


def params(array):
    header = struct.pack("<4Q", 0xF7E58D4F05049CB7, 0, 1, 1) + b"w" + struct.pack("<Q", 1)
    element = struct.pack("<BBH", KINDS[array.dtype.kind][0], 8 * array.itemsize, 1)
    record = struct.pack("<QQiii", 0xDD5E40F096B4A13F, 0, 1, 0, array.ndim) + element
    return header + record + np.array([*array.shape, array.nbytes], "<i8").tobytes() + array.tobytes()


def safetensors(array):
    dtype = KINDS[array.dtype.kind][1] + ("" if array.dtype == bool else str(8 * array.itemsize))
    entry = {"dtype": dtype, "shape": array.shape, "data_offsets": [0, array.nbytes]}
    header = json.dumps({"__metadata__": {"format": "np"}, "w": entry}).encode()
    return struct.pack("<Q", len(header)) + header + array.tobytes()


def write_tensors():
    for number, array in enumerate(ARRAYS):
        seed_path("params", number).write_bytes(params(array))
        seed_path("safetensors", number).write_bytes(safetensors(array))
        np.savez_compressed(seed_path("npy", number), a=array, b=array)
        turned = array.T.astype(array.dtype.newbyteorder())
        for version, form in enumerate([array, turned, array], 1):
            with seed_path("npy", f"{number}-{version}").open("wb") as file:
                np.lib.format.write_array(file, form, (version, 0))


def write_printed_stages():
    """Printing gives the forms that few tests spell out: fused functions, the vm dialect and metadata."""
    models = [*ROOT.glob("examples/*.relay"), *sorted(SEEDS.glob("onnx/*.onnx"))[::8]]
    for model in models:
        for stage in ("parsed", "fused", "vm"):
            command = [ROOT / "build/ingot", "show", model, "--stage", stage]
            text = subprocess.run(command, capture_output=True, check=False).stdout
            target = "metadata" if b"#[metadata]" in text else "relay"
            seed_path(target, f"{model.stem}-{stage}").write_bytes(text)


write_tensors()
write_printed_stages()
