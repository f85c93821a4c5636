"""Packages for the real pip to install with no network, and a stand-in for conda."""

import functools
import subprocess
import sys
import zipfile
from pathlib import Path

from support.driver import write


@functools.cache
def fresh_pip(workspace: Path) -> Path:
    """A site-packages folder that holds pip."""
    subprocess.run([sys.executable, "-m", "venv", workspace / "pip"], check=True)
    return next((workspace / "pip").glob("lib/python3*/site-packages"))


def wheel(index: Path, name: str, version: str, contents: Path, requires: tuple[str, ...] = ()) -> None:
    """Packs a folder, less any records in it."""
    stem = f"{name.replace('-', '_')}-{version}"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    index.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(index / f"{stem}-py3-none-any.whl", "w") as archive:
        for file in contents.rglob("*"):
            if file.is_file() and not file.parent.name.endswith(".dist-info"):
                archive.write(file, file.relative_to(contents))
        archive.writestr(
            f"{stem}.dist-info/METADATA", metadata + "".join(f"Requires-Dist: {it}\n" for it in requires)
        )
        archive.writestr(
            f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        archive.writestr(f"{stem}.dist-info/RECORD", "".join(f"{it},,\n" for it in archive.namelist()))


def install_conda(home: Path) -> Path:
    """Returns its channel: a folder NAME-VERSION in that is a package."""
    program = home / "miniconda3/condabin/conda"
    write(program, f"#!{sys.executable}\n" + Path(__file__).with_name("conda.py").read_text()).chmod(0o755)
    return home / ".channel"
