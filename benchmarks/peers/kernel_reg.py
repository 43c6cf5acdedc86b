"""Seconds per point of statsmodels' local-linear kernel regression, with fixed bandwidths."""

import json
import sys
import time

import numpy as np
from statsmodels.nonparametric.kernel_regression import KernelReg


def main(file):
    data = np.load(file)
    axes = data["history"].shape[1]
    model = KernelReg(data["target"], data["history"], "c" * axes, reg_type="ll", bw=data["bandwidths"])
    started = time.perf_counter()
    model.fit(data["points"])
    print(json.dumps((time.perf_counter() - started) / len(data["points"])))


if __name__ == "__main__":
    main(sys.argv[1])
