"""Three of the models in 8 bits: the classifiers as static QDQ graphs, and the encoder dynamically."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.case import cache_folder
from bench.workloads import models
from bench.workloads.workload import Workload


@dataclass(frozen=True)
class Quantised(Workload):
    method: str = "static"

    def export(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        python = cache_folder() / "onnxruntime/bin/python"
        with tempfile.TemporaryDirectory() as source:
            super().export(Path(source))
            subprocess.run([python, "-m", "bench.quantise", source, folder, self.method], check=True)


def quantised(name: str, method: str) -> Workload:
    model = models.WORKLOADS[name]
    return Quantised(model.build, model.inputs, model.dynamic_axes, method=method)


WORKLOADS = {
    "resnet50_int8": quantised("resnet50", "static"),
    "mobilenet_v2_int8": quantised("mobilenet_v2", "static"),
    "minilm_128_int8": quantised("minilm_128", "dynamic"),
}
