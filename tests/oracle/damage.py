"""Random damage to a real environment. Each kind says what it did, and which names count as the culprit."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import Distribution, distributions
from pathlib import Path

from oracle.stacks import Stack
from oracle.stage import HOME, Stage

MEBIBYTE = 1 << 20


@dataclass
class Damage:
    description: str
    culprits: list[str]


def name_of(package: Distribution) -> str:
    return re.sub(r"[-_.]+", "-", package.name).lower()


def installed(stage: Stage, chance: random.Random) -> list[Distribution]:
    packages = sorted(distributions(path=[str(stage.site)]), key=name_of)
    chance.shuffle(packages)
    return packages


def native_files(stage: Stage, package: Distribution) -> list[Path]:
    return [stage.site / it for it in package.files or [] if re.search(r"\.so[.0-9]*$", it.name) and it.size]


def some_native_file(stage: Stage, chance: random.Random) -> tuple[Distribution, Path]:
    package = next(it for it in installed(stage, chance) if native_files(stage, it))
    return package, chance.choice(native_files(stage, package))


def replace(file: Path, contents: bytes) -> None:
    file.unlink()
    file.write_bytes(contents)


def is_dependency(package: Distribution, stage: Stage, others: list[Distribution]) -> bool:
    """False for what the user imports and nothing requires, since its absence leaves no trace."""
    assert isinstance(stage.install, Stack)
    imported = {it.partition(".")[0] for it in stage.install.imports.split()}
    required = {
        re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", it)[0]).lower()
        for other in others
        for it in other.requires or []
        if "extra" not in it
    }
    return name_of(package) in required or imported.isdisjoint(it.parts[0] for it in package.files or [])


def remove_package(stage: Stage, chance: random.Random) -> Damage:
    packages = installed(stage, chance)
    package = next(it for it in packages if is_dependency(it, stage, packages))
    culprits = [name_of(package), *(it.name for it in native_files(stage, package))]
    stage.must("uv", "pip", "uninstall", "--python", stage.python, culprits[0])
    return Damage(f"remove {culprits[0]}", culprits)


def install_other_major(stage: Stage, chance: random.Random, *options: str | Path) -> str:
    """Before 1.0 each minor version is a major one. Large packages are left alone, to save downloads."""
    for package in installed(stage, chance):
        if sum(it.size or 0 for it in package.files or []) > 150 * MEBIBYTE:
            continue
        major, minor = [*map(int, re.findall(r"\d+", package.version)), 0][:2]
        bounds = [f">={major + 1}", f"<{major}"] if major else [f">=0.{minor + 1}", f"<0.{minor}"]
        name = name_of(package)
        for bound in bounds:
            command = [
                "uv",
                "pip",
                "install",
                "--no-deps",
                "--only-binary",
                ":all:",
                "--python",
                stage.python,
                *options,
            ]
            if stage.run(*command, name + bound).returncode == 0:
                return name + bound
    raise LookupError("no package has another major version")


def move_package(stage: Stage, chance: random.Random) -> Damage:
    requirement = install_other_major(stage, chance)
    return Damage(f"install {requirement}", [re.split("[<>]", requirement)[0]])


def truncate_file(stage: Stage, chance: random.Random) -> Damage:
    package, file = some_native_file(stage, chance)
    with file.open("rb") as opened:
        start = opened.read(chance.randrange(min(file.stat().st_size, 8 * MEBIBYTE)))
    replace(file, start)
    return Damage(f"cut {file.relative_to(stage.site)} to {len(start)} bytes", [name_of(package), file.name])


def swap_file(stage: Stage, chance: random.Random) -> Damage:
    package, file = some_native_file(stage, chance)
    others = [
        it for one in installed(stage, chance) for it in native_files(stage, one) if it.name != file.name
    ]
    other = next(it for it in others if it.stat().st_size < 8 * MEBIBYTE)
    replace(file, other.read_bytes())
    return Damage(
        f"put {other.name} in place of {file.relative_to(stage.site)}", [name_of(package), file.name]
    )


def set_variable(stage: Stage, chance: random.Random) -> Damage:
    name = chance.choice(
        ["PYTHONPATH", "PYTHONPATH", "LD_LIBRARY_PATH", "BNB_CUDA_VERSION", "CUDA_HOME", "CC"]
    )
    culprits = [name]
    if name == "PYTHONPATH":
        requirement = install_other_major(stage, chance, "--target", HOME / "packages")
        stage.variables[name] = str(HOME / "packages")
        return Damage(f"put {requirement} on PYTHONPATH", [name, re.split("[<>]", requirement)[0]])
    if name == "LD_LIBRARY_PATH":
        spare = stage.spare(chance.choice(["cudnn-9-cu13", "cusparse-cu13", "nccl-cu11"]))
        libraries = sorted(spare.glob("lib/*/site-packages/nvidia/*/lib/*.so*"))
        stage.variables[name] = str(libraries[0].parent)
        culprits += [it.name for it in libraries]
    else:
        stage.variables[name] = "118" if name == "BNB_CUDA_VERSION" else "/opt/gone"
    return Damage(f"set {name}={stage.variables[name]}", culprits)


KINDS: list[Callable[[Stage, random.Random], Damage]] = [
    *[remove_package] * 3,
    *[move_package] * 2,
    *[truncate_file] * 2,
    *[swap_file] * 2,
    set_variable,
]
