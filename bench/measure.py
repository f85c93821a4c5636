"""Times one install in a namespace of its own: python -m bench.measure INSTALL BUILD PROGRAM."""

import json
import os
import shutil
import statistics
import sys
import time
from pathlib import Path

from oracle.installs import INSTALLS
from oracle.scenarios import forget
from oracle.stage import HOME, Stage
from support.driver import RTX_2080_TI, Driver

QUESTIONS = {
    "tensorflow": "import tensorflow as tf; assert tf.config.experimental.list_physical_devices('GPU')",
    "torch": "import torch; assert torch.cuda.device_count()",
}
ROUNDS = 5
CHECKS_PER_ROUND = 10
MIB = 1 << 20


def timed(stage: Stage, command: list[str], status: int = 0) -> tuple[float, int]:
    """Seconds, and bytes read from the disk."""
    silence = [(os.POSIX_SPAWN_OPEN, fd, "/dev/null", os.O_WRONLY, 0) for fd in (1, 2)]
    start = time.perf_counter()
    _, ending, usage = os.wait4(os.posix_spawn(command[0], command, stage.variables, file_actions=silence), 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(ending) != status:
        sys.exit(f"{command} failed")
    return seconds, usage.ru_inblock * 512


def median_time(stage: Stage, command: list[str], status: int = 0) -> float:
    return statistics.median(timed(stage, command, status)[0] for _ in range(ROUNDS * CHECKS_PER_ROUND))


def forget_environment(stage: Stage) -> None:
    """Drops the environment's files from the page cache, and nothing else on the machine."""
    os.sync()
    for path in stage.prefix.rglob("*"):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def private_memory_mib(stage: Stage, command: list[str]) -> int:
    """The least RLIMIT_DATA, a limit on all private writable memory, that gives the same answer."""
    expected = stage.run(*command).stdout
    return next(
        it for it in range(1, 1024) if stage.run("prlimit", f"--data={it * MIB}", *command).stdout == expected
    )


def measure(stage: Stage, program: Path) -> dict[str, float]:
    stage.install_driver(Driver("610.43.02", [RTX_2080_TI] * 8))
    # Or an install with no compiled files would be timed compiling them, again and again.
    del stage.variables["PYTHONDONTWRITEBYTECODE"]
    check = [str(program), "check"]
    ask = [str(stage.python), "-c", QUESTIONS[stage.install.framework]]
    for command in (check, ask):
        timed(stage, command)

    ours: list[float] = []
    theirs: list[float] = []
    for _ in range(ROUNDS):
        theirs.append(timed(stage, ask)[0])
        ours += [timed(stage, check)[0] for _ in range(CHECKS_PER_ROUND)]
    result = {
        "check": statistics.median(ours),
        "import": statistics.median(theirs),
        "memory": private_memory_mib(stage, check),
    }
    for name, command in [("check", check), ("import", ask)]:
        forget_environment(stage)
        result[f"cold_{name}"], result[f"{name}_bytes"] = timed(stage, command)

    result["advise"] = median_time(stage, [str(program), "advise", "tensorflow", "torch", "jax"])
    # The slowest kind of plan: everything is searched for, found elsewhere, and simulated.
    forget(stage, "cud[an]*")
    stage.move_to(HOME / "cuda-elsewhere/lib64", "libcudnn*", "libcufft.so*")
    assert json.loads(stage.run(program, "fix", "--json").stdout)["basis"] == "simulated"
    result["plan"] = median_time(stage, [str(program), "fix"], status=1)
    return result


if __name__ == "__main__":
    copy = Path(shutil.copy(sys.argv[3], Path(os.environ["TMPDIR"]) / "measured"))
    print(json.dumps(measure(Stage(INSTALLS[sys.argv[1]], Path(sys.argv[2])), copy)))
