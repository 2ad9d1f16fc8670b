"""Compares Ingot with ONNX Runtime on pretrained models from Hugging Face.

Each model is compiled once, with dynamic sizes, into a shared object, which is then run at several sizes.
Models that are not ONNX already are exported with one of PyTorch's two exporters. Downloads and exports are
kept. Run this through scripts/pretrained, which installs what it needs.
"""

import argparse
import ctypes
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Tensors = dict[str, NDArray[Any]]
Axes = dict[str, dict[int, str]]

ROOT = Path(__file__).resolve().parent.parent
TOLERANCE = 1e-3  # of an output's largest magnitude
OPSET = 18
GPT_LAYERS, GPT_HEADS, GPT_HEAD_WIDTH = 6, 12, 64
CACHE_NAMES = [f"{part}_{layer}" for layer in range(GPT_LAYERS) for part in ("key", "value")]


def tokens(rng: np.random.Generator, batch: int, length: int) -> Tensors:
    mask = np.ones((batch, length), np.int64)
    mask[1:, length * 2 // 3 :] = 0
    return {"input_ids": rng.integers(1000, 20000, (batch, length)), "attention_mask": mask}


def sentences(rng: np.random.Generator, batch: int, length: int) -> Tensors:
    return tokens(rng, batch, length) | {"token_type_ids": np.zeros((batch, length), np.int64)}


def continuation(rng: np.random.Generator, batch: int, length: int, past: int) -> Tensors:
    shape = (batch, GPT_HEADS, past, GPT_HEAD_WIDTH)
    return {
        "input_ids": rng.integers(1000, 20000, (batch, length)),
        "attention_mask": np.ones((batch, past + length), np.int64),
    } | {name: rng.standard_normal(shape, np.float32) for name in CACHE_NAMES}


def spectrograms(rng: np.random.Generator, batch: int) -> Tensors:
    return {"input_features": rng.uniform(-1, 1, (batch, 80, 3000)).astype(np.float32)}


def images(rng: np.random.Generator, batch: int) -> Tensors:
    return {"pixel_values": rng.uniform(-1, 1, (batch, 3, 224, 224)).astype(np.float32)}


def phonemes(rng: np.random.Generator, length: int) -> Tensors:
    return {
        "input": rng.integers(14, 60, (1, length)),
        "input_lengths": np.array([length], np.int64),
        "scales": np.array([0, 1, 0], np.float32),  # noise, length, and noise of durations
    }


def export(path: Path, model: Any, forward: Any, example: Tensors, axes: Axes, *, dynamo: bool) -> None:
    """Writes forward(model, *inputs) as ONNX. The named axes of its inputs stay dynamic."""
    import torch

    class Wrapper(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *inputs: Any) -> Any:
            return forward(self.model, *inputs)

    shapes = tuple(dict.fromkeys(axes[name], torch.export.Dim.DYNAMIC) for name in example)
    torch.onnx.export(
        Wrapper().eval(),
        tuple(torch.from_numpy(value) for value in example.values()),
        path,
        input_names=list(example),
        opset_version=OPSET,
        dynamo=dynamo,
        verbose=False,
        **({"dynamic_shapes": (shapes,)} if dynamo else {"dynamic_axes": axes}),
    )


def export_distilbert(repository: str, path: Path, example: Tensors) -> None:
    from transformers import AutoModel

    def forward(model: Any, ids: Any, mask: Any) -> Any:
        return model(input_ids=ids, attention_mask=mask).last_hidden_state

    axes = {name: {0: "batch", 1: "length"} for name in example}
    export(path, AutoModel.from_pretrained(repository), forward, example, axes, dynamo=True)


def export_gpt(repository: str, path: Path, example: Tensors) -> None:
    from transformers import AutoModelForCausalLM, DynamicCache

    def forward(model: Any, ids: Any, mask: Any, *past: Any) -> Any:
        cache = DynamicCache()
        for layer in range(GPT_LAYERS):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        logits = model(input_ids=ids, attention_mask=mask, past_key_values=cache, use_cache=True).logits
        return (logits, *(part for layer in cache.layers for part in (layer.keys, layer.values)))

    axes = {"input_ids": {0: "batch", 1: "length"}, "attention_mask": {0: "batch", 1: "total"}}
    axes |= {name: {0: "batch", 2: "past"} for name in CACHE_NAMES}
    export(path, AutoModelForCausalLM.from_pretrained(repository), forward, example, axes, dynamo=True)


def export_whisper_encoder(repository: str, path: Path, example: Tensors) -> None:
    from transformers import AutoModel

    def forward(model: Any, features: Any) -> Any:
        return model(features).last_hidden_state

    encoder = AutoModel.from_pretrained(repository).encoder
    export(path, encoder, forward, example, {"input_features": {0: "batch"}}, dynamo=False)


def export_vit(repository: str, path: Path, example: Tensors) -> None:
    from transformers import AutoModelForImageClassification

    def forward(model: Any, pixels: Any) -> Any:
        return model(pixels).logits

    classifier = AutoModelForImageClassification.from_pretrained(repository)
    export(path, classifier, forward, example, {"pixel_values": {0: "batch"}}, dynamo=False)


@dataclass(frozen=True)
class Case:
    repository: str
    source: str | Callable[[str, Path, Tensors], None]  # an ONNX file in the repository, or an exporter
    inputs: Callable[..., Tensors]
    sizes: list[tuple[int, ...]]  # arguments of inputs; an exporter sees the first


CASES = {
    "minilm": Case("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", sentences, [(1, 7), (2, 40), (1, 128)]),
    "distilbert": Case("distilbert/distilbert-base-uncased", export_distilbert, tokens, [(2, 19), (1, 64)]),
    "distilgpt2": Case("distilbert/distilgpt2", export_gpt, continuation, [(2, 5, 3), (1, 1, 20), (1, 9, 0)]),
    "whisper": Case("openai/whisper-tiny", export_whisper_encoder, spectrograms, [(1,), (2,)]),
    "vit": Case("google/vit-base-patch16-224", export_vit, images, [(1,), (2,)]),
    "piper": Case(
        "rhasspy/piper-voices",
        "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
        phonemes,
        [(11,), (30,)],
    ),
}


def obtain(case: Case, folder: Path) -> Path:
    if isinstance(case.source, str):
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(case.repository, case.source))
    path = folder / "model.onnx"
    if not path.exists():
        case.source(case.repository, path, case.inputs(np.random.default_rng(0), *case.sizes[0]))
    return path


class Tensor(ctypes.Structure):
    """DLPack's DLTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("kind", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )
    KINDS = "iuf"
    CPU = 1

    @classmethod
    def over(cls, array: NDArray[Any]) -> "Tensor":
        shape = (ctypes.c_int64 * array.ndim)(*array.shape)
        kind = cls.KINDS.index(array.dtype.kind)
        return cls(array.ctypes.data, cls.CPU, 0, array.ndim, kind, 8 * array.itemsize, 1, shape)

    def copy(self) -> NDArray[Any]:
        shape = self.shape[: self.rank]
        dtype = np.dtype(f"{self.KINDS[self.kind]}{self.bits // 8}")
        data = ctypes.string_at(self.data, int(np.prod(shape)) * dtype.itemsize)
        return np.frombuffer(data, dtype).reshape(shape)


class SharedObject:
    """A model compiled under the name "model", called as a C program would call it."""

    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path))
        self.library.model_create.restype = ctypes.c_void_p
        self.library.model_error.restype = self.library.model_signature.restype = ctypes.c_char_p
        self.signature = json.loads(self.library.model_signature())
        self.context = ctypes.c_void_p(self.library.model_create(1))
        if not self.context:
            raise RuntimeError(self.library.model_error(None).decode())

    def run(self, feed: Tensors) -> list[NDArray[Any]]:
        given = [Tensor.over(feed[entry["name"]]) for entry in self.signature["inputs"]]
        outputs = (Tensor * len(self.signature["outputs"]))()
        if self.library.model_run(self.context, (Tensor * len(given))(*given), outputs):
            raise RuntimeError(self.library.model_error(self.context).decode())
        return [output.copy() for output in outputs]


def relative_error(got: NDArray[Any], wanted: NDArray[Any]) -> float:
    if got.shape != wanted.shape or got.dtype != wanted.dtype or not np.isfinite(got).all():
        return float("inf")
    return float(np.abs(got - wanted).max() / np.abs(wanted).max())


def errors_by_size(case: Case, model: Path, library: Path) -> Iterator[tuple[tuple[int, ...], float]]:
    import onnxruntime

    session = onnxruntime.InferenceSession(model)
    compiled = SharedObject(library)
    for sizes in case.sizes:
        feed = case.inputs(np.random.default_rng(1), *sizes)
        pairs = zip(compiled.run(feed), session.run(None, feed), strict=True)
        yield sizes, max(relative_error(got, wanted) for got, wanted in pairs)


def agrees(name: str, options: argparse.Namespace) -> bool:
    folder = options.folder.resolve() / name
    folder.mkdir(parents=True, exist_ok=True)
    model = obtain(CASES[name], folder)
    if options.prepare:
        return True
    library = folder / "model.so"
    start = time.monotonic()
    if subprocess.run(
        [options.ingot, "compile", model, "-o", library, *options.flags], check=False
    ).returncode:
        return False
    print(f"{name}: compiled in {time.monotonic() - start:.1f} s", flush=True)
    results = list(errors_by_size(CASES[name], model, library))
    for sizes, error in results:
        print(f"{name}: sizes {sizes}: error {error:.1e}{'' if error <= TOLERANCE else ' WRONG'}", flush=True)
    return all(error <= TOLERANCE for _, error in results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=f"some of {', '.join(CASES)}; default all")
    parser.add_argument("-O", dest="flags", action="store_const", const=["-O"], default=[], help="use cc")
    parser.add_argument("--ingot", type=Path, default=ROOT / "build/ingot")
    parser.add_argument(
        "--folder", type=Path, default=ROOT / "build/pretrained", help="where exports are kept"
    )
    parser.add_argument("--prepare", action="store_true", help="only download and export")
    options = parser.parse_args()
    if unknown := [name for name in options.models if name not in CASES]:
        parser.error(f"unknown model {unknown[0]}")
    if failed := [name for name in options.models or CASES if not agrees(name, options)]:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
