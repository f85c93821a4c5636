"""Runs `whygpu verify` on a real framework, and its script's arithmetic on that framework's CPU device.

Plays one in a namespace of its own: python -m oracle.verifying INSTALL BUILD.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from oracle.installs import INSTALLS
from oracle.other_framework_scenarios import UNCONNECTED, wheels_on_path
from oracle.scenarios import NEW_DRIVER
from oracle.stage import Stage
from support import PROJECT
from support.driver import RTX_2080_TI, Driver

SCRIPT = (PROJECT / "data/verify.py").read_text().split("if __name__")[0]
# CuPy has no CPU device, but NumPy has its interface.
ON_THE_CPU = {
    "torch": "exercise(Torch(), ['cpu'])",
    "tensorflow": "exercise(TensorFlow(), ['/cpu:0'])",
    "jax": "it = Jax(); exercise(it, it.jax.devices('cpu'))",
    "cupy": "import contextlib, numpy; it = CuPy(); it.arrays, it.on = numpy, contextlib.nullcontext; "
    "exercise(it, [0])",
    "onnxruntime": "it = OnnxRuntime(); it.provider = 'CPUExecutionProvider'; exercise(it, it.devices())",
}


def disagreements(stage: Stage) -> Iterator[str]:
    stage.install_driver(Driver(NEW_DRIVER, [RTX_2080_TI]))
    if stage.install.name in UNCONNECTED:
        wheels_on_path(stage)
    if on_the_cpu := ON_THE_CPU.get(stage.install.framework):
        done = stage.run("env", "CUDA_VISIBLE_DEVICES=", stage.python, "-c", SCRIPT + on_the_cpu)
        if done.stdout.count("\tpassed\t") != 2:
            yield f"on the CPU: {done.stdout.split()} {done.stderr[-400:]}"

    # The stand-in runs whygpu's kernel and none of a framework's, which verify must notice.
    report = json.loads(stage.run(stage.whygpu, "verify", "--json").stdout)
    result = report["results"][0]  # The framework comes before the other packages.
    statuses = [it["status"] for it in result["trials"]]
    if statuses[:2] != ["passed"] * 2 or report["verdict"] != "not-ready" or not result["differences"]:
        yield f"on the stand-in: {result['trials']}"


if __name__ == "__main__":
    print(json.dumps({"disagreements": list(disagreements(Stage(INSTALLS[sys.argv[1]], Path(sys.argv[2]))))}))
