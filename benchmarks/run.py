"""Time chalkgrad and its peers in turn, check that all compute the same losses, and print ratios.

python benchmarks/run.py [--rounds N] [MODEL ...]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from steps import FOR_SEQUENCES, MODELS

OURS = ["eager", "jit", "numba"]
NEEDS = {
    "micrograd": "micrograd",
    "PyTorch": "torch",
    "MyGrad": "mygrad",
    "jax.jit": "jax",
    "numba": "numba",
}
UV = os.environ.get("UV") or shutil.which("uv")


def timed(library, model):
    """Each runs in a process of its own, so that no library's threads get in another's way."""
    python, environment = [sys.executable], dict(os.environ)
    if library == "HIPS":  # it is called autograd too, so it needs an environment of its own
        python = [UV, "run", "-q", "--isolated", "--no-project", "--with", "autograd", "python"]
        environment.pop("PYTHONPATH", None)
    command = [*python, Path(__file__).with_name("steps.py"), library, model]
    return json.loads(subprocess.check_output(command, env=environment))


def is_here(library):
    here = UV if library == "HIPS" else library not in NEEDS or find_spec(NEEDS[library])
    if not here:
        print(f"({library} is left out: it needs {NEEDS.get(library, 'uv')})")
    return here


def compare(model, rounds):
    peers = ["PyTorch", "MyGrad", "jax.jit", *["HIPS"] * (model != "conv")]
    if model in FOR_SEQUENCES:
        peers = ["PyTorch", "jax.jit"]
    libraries = list(filter(is_here, (["micrograd"] if model == "scalar" else peers) + OURS))
    runs = [{library: timed(library, model) for library in libraries} for _ in range(rounds)]
    for library, result in runs[0].items():
        np.testing.assert_allclose(
            result["losses"], runs[0]["eager"]["losses"], rtol=1e-4, err_msg=library
        )
    times = {library: min(run[library]["seconds"] for run in runs) for library in libraries}
    print(
        f"\n{model}: "
        + ", ".join(f"{name} {1e6 * seconds:,.1f} us" for name, seconds in times.items())
    )
    ratios = {}
    for ours in (name for name in OURS if name in times):
        rivals = [
            name for name in times if name not in OURS and (ours, name) != ("eager", "jax.jit")
        ]
        if rivals:
            best = min(rivals, key=times.get)
            ratios[ours] = times[best] / times[ours]
            first = " and ".join(f"{1e3 * seconds:,.0f}" for seconds in runs[0][ours]["first"])
            print(
                f"  {ours:6}{ratios[ours]:10,.2f} x {best:10} (first two calls: {first} ms)",
                flush=True,
            )
    return ratios


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS)[:5], help=", ".join(MODELS))
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    results = {model: compare(model, options.rounds) for model in options.models}
    print("\nGeometric means, without the scalar model:")
    for ours in OURS:
        if ratios := [
            each[ours] for model, each in results.items() if model != "scalar" and ours in each
        ]:
            print(f"  {ours:6}{np.exp(np.mean(np.log(ratios))):10.2f} x")
