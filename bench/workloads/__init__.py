"""The suites of the race. Importing this needs PyTorch."""

from bench.workloads import awkward, costs, kernels, models, others, quantised, small
from bench.workloads.workload import Workload

SUITES: dict[str, dict[str, Workload]] = {
    "models": models.WORKLOADS,
    "small": small.WORKLOADS,
    "kernels": kernels.WORKLOADS,
    "others": others.WORKLOADS,
    "quantised": quantised.WORKLOADS,
    "awkward1": awkward.FIRST,
    "awkward2": awkward.SECOND,
    "awkward3": awkward.THIRD,
    "costs": costs.WORKLOADS,
}

WORKLOADS = {name: workload for suite in SUITES.values() for name, workload in suite.items()}
