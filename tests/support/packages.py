"""Small Python packages, with records as pip leaves them."""

import subprocess
from pathlib import Path

from support.binaries import Library
from support.driver import write
from support.server import Server
from support.software import Environment, cuda_library

TAG = "cpython-311-x86_64-linux-gnu"
NUMPY_1 = "numpy.core._multiarray_umath"


def install(
    site: Path, requirement: str, files: dict[str, str | Library], *requires: str, installer: str = "pip"
) -> Path:
    """Returns the dist-info. A file's value is its source, or the library to build."""
    name, version = requirement.split("==")
    paths = [
        it.write(site / file) if isinstance(it, Library) else write(site / file, it)
        for file, it in files.items()
    ]
    folder = site / f"{name.replace('-', '_')}-{version}.dist-info"
    write(
        folder / "RECORD", "".join(f"{it.relative_to(site)},sha256=x,{it.stat().st_size}\r\n" for it in paths)
    )
    headers = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {it}" for it in requires)]
    write(folder / "METADATA", "\n".join(headers) + "\n\nRequires-Dist: in-the-description\n")
    write(folder / "INSTALLER", installer + "\n")
    return folder


def module(name: str, code: str = "", *, cuda: str = "", **more: object) -> Library:
    """An extension module, with kernels for `code`, that links the run time of `cuda` if that is given."""
    library = Library(returns={f"PyInit_{name}": 0}, gpu_code=[code] * bool(code), **more)  # type: ignore[arg-type]
    if cuda:
        library.needs = [*library.needs, cuda_library("cudart", cuda)]
    return library


def kernels(site: Path, name: str = "kernels", *requires: str, library: Library) -> Path:
    """A package that imports its one extension module, whose path is returned."""
    file = f"{name}/_ops.{TAG}.so"
    install(site, f"{name}==1.0", {f"{name}/__init__.py": "from . import _ops\n", file: library}, *requires)
    return site / file


def verdicts(report: dict[str, list[dict[str, str]]]) -> dict[str, str]:
    return {it["name"]: it["verdict"] for it in report["packages"]}


def install_app(venv: Environment, source: str, *requires: str, **more: str) -> None:
    files: dict[str, str | Library] = {
        "app/__init__.py": source,
        "app/libapp.so": Library(gpu_code=["sm_80"]),
    }
    install(venv.site, "app==1.0", files | {f"app/{name}.py": it for name, it in more.items()}, *requires)


def assert_agrees_with_python(here: Server, venv: Environment, cause: str, fails: bool) -> None:
    assert (
        subprocess.run([venv.python, "-Bc", "import app"], capture_output=True, check=False).returncode
        == fails
    )
    report = here.check()
    assert (report.alarms, report.ids("error")) == ([cause] * fails, [cause] * fails)
