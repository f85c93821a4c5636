"""Damages one stack in a namespace of its own: python -m oracle.mutation_trial STACK SEED BUILD.

A seed of "healthy" does no damage.
"""

import json
import random
import shutil
import sys
from pathlib import Path

from oracle.asking import Json
from oracle.damage import KINDS, Damage
from oracle.driver_releases import RELEASES
from oracle.stacks import HEALTHY, STACKS
from oracle.stage import Stage

MACHINE = ["--gpu", "A100", "--driver", "595"]


def import_error(stage: Stage, modules: list[str]) -> str:
    """Empty if they all import."""
    done = stage.run(stage.python, "-c", f"import os, {', '.join(modules)}; os._exit(0)")
    last_line = done.stderr.strip().rpartition("\n")[2][:300]
    return f"exit {done.returncode}: {last_line}" if done.returncode else ""


def modules_said_to_fail(report: Json) -> list[str]:
    sentences = [
        it
        for finding in report["findings"]
        if finding["severity"] == "error"
        for it in finding["consequences"]
    ]
    return sorted({it.split('"import ')[1].split('"')[0] for it in sentences if '"import ' in it})


def main() -> Json:
    name, seed, build = sys.argv[1:]
    stack = (STACKS | HEALTHY)[name]
    # NVIDIA's real libcuda, so that the packages which link it can be imported.
    libcuda = next(RELEASES[595].ensure().rglob("libcuda.so.595*"))
    stage = Stage(stack, Path(build))
    shutil.copy(libcuda, stage.system_lib / "libcuda.so.1")
    stage.ldconfig()
    stage.go_online()
    stage.variables |= {"UV_NATIVE_TLS": "1", "UV_LINK_MODE": "copy"}
    chance = random.Random(seed)
    damage = Damage("none", []) if seed == "healthy" else chance.choice(KINDS)(stage, chance)

    report = json.loads(stage.run(stage.whygpu, "check", "--json", *MACHINE).stdout)
    error = import_error(stage, stack.imports.split())
    # whygpu also judges the GPU packages that came as dependencies.
    others = [] if error else modules_said_to_fail(report)
    return {
        "damage": damage.description,
        "culprits": damage.culprits,
        "error": error,
        "other_error": import_error(stage, others) if others else "",
        "findings": [it for it in report["findings"] if it["severity"] != "note"],
    }


print(json.dumps(main()))
