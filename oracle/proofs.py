"""Runs `whygpu verify` on a real framework, and its script's arithmetic on that framework's CPU device.

Plays one in a namespace of its own: python -m oracle.proofs INSTALL BUILD.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from oracle.installs import INSTALLS
from oracle.namespace import PROJECT
from oracle.scenarios import NEW_DRIVER
from oracle.stage import Stage
from support.driver import RTX_2080_TI, Driver

SCRIPT = (PROJECT / "data/verify.py").read_text().split("if __name__")[0]
ON_THE_CPU = {"torch": "exercise(Torch(), ['cpu'])", "tensorflow": "exercise(TensorFlow(), ['/cpu:0'])"}


def disagreements(stage: Stage) -> Iterator[str]:
    stage.install_driver(Driver(NEW_DRIVER, [RTX_2080_TI]))
    done = stage.run(
        "env", "CUDA_VISIBLE_DEVICES=", stage.python, "-c", SCRIPT + ON_THE_CPU[stage.install.framework]
    )
    if done.stdout.count("\tpassed\t") != 2:
        yield f"on the CPU: {done.stdout.split()} {done.stderr[-400:]}"

    # The stand-in runs whygpu's kernel and none of a framework's, which verify must notice.
    report = json.loads(stage.run(stage.whygpu, "verify", "--json").stdout)
    (result,) = report["results"]
    statuses = [it["status"] for it in result["trials"]]
    if statuses[:2] != ["passed"] * 2 or report["verdict"] != "not-ready" or not result["differences"]:
        yield f"on the stand-in: {result['trials']}"


if __name__ == "__main__":
    print(json.dumps({"disagreements": list(disagreements(Stage(INSTALLS[sys.argv[1]], Path(sys.argv[2]))))}))
