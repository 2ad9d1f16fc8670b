"""Scores a data set on a local Dask cluster. The model is compiled once, and each worker gets a copy.

pip install distributed
"""

from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster
from numpy.typing import NDArray

import ingot

PARTS, ROWS = 20, 50_000


def count_classes(model: ingot.Model, part: int) -> NDArray[np.intp]:
    """A real job would read its part of the data here."""
    rows = np.random.default_rng(part).standard_normal((ROWS, 16), np.float32)
    return np.bincount(model(rows).argmax(axis=1), minlength=4)


def main() -> None:
    random = np.random.default_rng(0)
    shapes = {"hidden_weight": (64, 16), "hidden_bias": (64,), "output_weight": (4, 64), "output_bias": (4,)}
    weights = {name: random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    model = ingot.compile(Path(__file__).with_name("mlp.relay"), params=weights)

    with (
        LocalCluster(n_workers=2, threads_per_worker=2, dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        shared = client.scatter(model, broadcast=True)
        futures = [client.submit(count_classes, shared, part) for part in range(PARTS)]
        counts = np.sum(client.gather(futures), axis=0)

    assert np.array_equal(counts, sum(count_classes(model, part) for part in range(PARTS)))
    print(f"scored {counts.sum()} rows; in each class: {counts}")


if __name__ == "__main__":
    main()
