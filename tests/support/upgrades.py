"""Environments that a real package manager has to repair, with work in them that no index could give back."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import managers, other_frameworks, software
from support.driver import RTX_4090, write
from support.server import Server

CHANGED_SYMBOL = "_ZN3c105ErrorC2ENS_14SourceLocationESs"
BACKEND = """import pathlib, shutil
def build_editable(folder, *rest, **more):
    return pathlib.Path(shutil.copy(next(pathlib.Path().glob("*.whl")), folder)).name
"""


def put_on_path(server: Server, program: str) -> None:
    """whygpu runs as a user who may not be able to reach the original."""
    found = shutil.which(program) or pytest.skip(f"needs {program}")
    folder = server.root.parent / f"bin-{Path(program).name}"
    if not folder.exists():
        folder.mkdir()
        (os.symlink if Path(found).name == "conda" else shutil.copy)(found, folder / Path(found).name)
    server.add_to("PATH", folder)


class WheelEnvironment:
    """PyTorch 2.6 in a real venv, which pip or uv fills from a folder of small wheels."""

    def __init__(self, server: Server, manager: str) -> None:
        self.server = server
        self.index = server.home / "index"
        server.install_driver("550.54.14", RTX_4090)
        server.variables |= {"PIP_FIND_LINKS": str(self.index), "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
        server.variables |= {"PIP_NO_CACHE_DIR": "1", "TMPDIR": str(write(server.home / "tmp/.keep").parent)}
        write(server.home / ".config/uv/uv.toml", f'no-index = true\nfind-links = ["{self.index}"]\n')
        if manager != "pip":
            put_on_path(server, manager)
        venv = server.real_venv()
        if manager == "pip":
            # A link, so that pip's own files do not outnumber those of the packages under test.
            (venv.site / "pip").symlink_to(managers.fresh_pip(server.root.parent) / "pip")
        self.prefix, self.site = venv.prefix, venv.site
        self.installer = "python -m pip" if manager == "pip" else "uv pip"
        server.variables["VIRTUAL_ENV"] = str(self.prefix)

        layout = self.layout("torch", "2.6.0")
        software.torch(layout, "2.6.0", "12.4", "sm_86")
        software.nvidia_wheels(layout, "12.4", "9.1.0")
        managers.wheel(self.index, "torch", "2.6.0", layout, ("sympy==1.13.1",))
        self.publish("sympy", "1.13.1")

    def layout(self, name: str, version: str) -> Path:
        return self.server.root / f"wheels/{name}-{version}" / self.site.parent.name / "site-packages"

    def publish(self, name: str, version: str, *requires: str) -> Path:
        layout = self.layout(name, version)
        for module in ["__init__", "models/__init__", "models/resnet", f"only_{version.replace('.', '_')}"]:
            write(layout / name / f"{module}.py", f"version = '{version}'\n")
        write(layout / f"{name}-{version}.data/data/share/{name}/notes.txt", version)
        return managers.wheel(self.index, name, version, layout, requires, script=name)

    def publish_extension(self, name: str, version: str, *requires: str, fits: bool) -> Path:
        calls = "" if fits else CHANGED_SYMBOL
        other_frameworks.extension(
            self.layout(name, version), f"{name}=={version}", f"{name}/_C.so", calls=calls
        )
        return self.publish(name, version, *requires)

    def install(self, *arguments: str | Path) -> None:
        self.server.paste([f"{self.installer} install -q --no-deps {' '.join(map(str, arguments))} >&2"])

    def edit(self, file: str) -> Path:
        """In place, as `>>` does."""
        with (self.site / file).open("a") as opened:
            opened.write("# my own work\n")
        return self.site / file

    def with_edited_torchvision(self) -> "WheelEnvironment":
        """The fix reinstalls torchvision alone."""
        self.publish_extension("torchvision", "0.20.1", fits=False)
        self.publish_extension("torchvision", "0.21.0", fits=True)
        self.install("torch==2.6.0", "sympy", "torchvision==0.20.1")
        self.edit("torchvision/models/resnet.py")
        return self

    def with_private_xformers_and_editable_sympy(self) -> "WheelEnvironment":
        """The fix upgrades xformers, which brings nvidia-ml-py, and has PyTorch's pin on sympy met."""
        private = self.publish_extension("xformers", "0.0.29+6e10bd2", "torch==2.5.1", fits=False)
        self.publish_extension("xformers", "0.0.30", "torch==2.6.0", "nvidia_ml_py", fits=True)
        self.publish("nvidia_ml_py", "12.0")
        fork = self.server.home / "sympy-fork"
        write(
            fork / "pyproject.toml",
            '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
        )
        write(fork / "backend.py", BACKEND)
        managers.wheel(
            fork, "sympy", "1.14.dev0", write(self.server.root / "editable/sympy.pth", f"{fork}\n").parent
        )
        self.install("torch==2.6.0", private, "-e", fork)
        private.unlink()
        return self

    def go_offline(self) -> None:
        for it in [self.index, self.server.home / ".cache"]:
            shutil.rmtree(it, ignore_errors=True)

    def versions(self) -> list[str]:
        return sorted(it.stem for it in self.site.glob("*.dist-info"))


class CondaEnvironment:
    """TensorFlow 2.4 under a real conda, with a local channel that passes for conda-forge."""

    def __init__(self, server: Server, program: str) -> None:
        self.server, self.program = server, Path(program).name
        self.channel = server.home / "channels/conda-forge"
        server.install_driver("550.54.14", RTX_4090)
        put_on_path(server, program)
        del server.variables["CONDA_OFFLINE"]
        write(
            server.home / ".condarc",
            f"channel_alias: file://{self.channel.parent}\nchannels: [conda-forge]\n"
            "default_channels: []\nnotify_outdated_conda: false\nnumber_channel_notices: 0\n",
        )
        self.cache = server.home / "pkgs"
        server.variables |= {
            "CONDA_PKGS_DIRS": str(self.cache),
            "MAMBA_ROOT_PREFIX": str(server.home / "mamba"),
        }
        environment = software.conda_environment(server.home / "envs/dfl")
        self.prefix, self.lib = environment.prefix, environment.lib
        server.add_to("PATH", self.prefix / "bin")
        software.tensorflow(environment.site, "2.4.1")
        for cuda, version in [("10.2", "10.2.89"), ("11.0", "11.0.3")]:
            software.cuda_libraries(self.layout("cudatoolkit", version) / "lib", cuda)
            self.publish("cudatoolkit", version)
        software.cudnn(self.layout("cudnn", "8.0.5") / "lib", "8.0.5", "11.0")
        self.publish("cudnn", "8.0.5", "cudatoolkit 11.0.*")

    def layout(self, name: str, version: str) -> Path:
        return self.server.root / f"packages/{name}-{version}"

    def publish(self, name: str, version: str, *depends: str) -> None:
        write(self.layout(name, version) / f"{name}/version.txt", version)
        managers.conda_package(self.channel, name, version, self.layout(name, version), depends)

    def install(self, *specs: str) -> None:
        try:
            self.server.paste([f"{self.program} install -q -y -p {self.prefix} {' '.join(specs)} >&2"])
        except subprocess.CalledProcessError as error:
            pytest.fail(error.stderr.decode())

    def with_edited_older_toolkit(self) -> "CondaEnvironment":
        self.install("cudatoolkit=10.2")
        (self.prefix / "cudatoolkit/version.txt").unlink()
        write(self.prefix / "cudatoolkit/version.txt", "my own work")
        return self
