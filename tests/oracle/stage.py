"""A described server around a real environment, in a private mount namespace.

Overlays make damage free and keep it away from the cached install and from this machine.
"""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from oracle.installs import SPARES, Install, find_conda
from oracle.stacks import Stack
from support.driver import Driver, describe_bus, write

HOME = Path("/home/user")


def mount(*arguments: str | Path) -> None:
    subprocess.run(["mount", *arguments], check=True)


class Stage:
    def __init__(self, install: Install | Stack, build: Path) -> None:
        """Only ever call this in a new mount namespace."""
        self.install = install
        self.scratch = Path(tempfile.gettempdir()) / "stage"
        self.prefix = HOME / "envs" / install.name
        self.variables = {
            "HOME": str(HOME),
            "PATH": f"{self.prefix}/bin:/usr/bin:/bin",
            "NO_GCE_CHECK": "true",
            "PYTHONDONTWRITEBYTECODE": "1",
        }

        # The checkout and the cache may be under /home, which is about to be covered.
        self.fake_driver = Path(shutil.copytree(build / "tests/fake_driver", self.scratch / "fake_driver"))
        self.whygpu = Path(shutil.copy(build / "whygpu", self.scratch))
        self.asker = Path(shutil.copy(Path(__file__).with_name("ask_framework.py"), self.scratch))
        (self.scratch / install.name).mkdir()
        self.tools = self.scratch / "tools"
        self.tools.mkdir()
        self.conda = self.tools / Path(find_conda()).name
        # micromamba is one file, and would be hidden if it is in /usr/local.
        (shutil.copy if self.conda.name == "micromamba" else os.symlink)(find_conda(), self.conda)
        for it in [install, *SPARES.values()]:
            if it.prefix.exists():
                self._overlay(it.prefix, self.scratch / it.name)
        # On the disk, since whole environments are installed there.
        (self.scratch / "home/user").mkdir(parents=True)
        mount("--bind", self.scratch / "home", "/home")
        for hidden in ["/opt", "/usr/local", "/proc/driver", "/sys/bus/pci/devices"]:
            mount("-t", "tmpfs", "tmpfs", hidden)
        self._overlay(Path("/etc"), Path("/etc"))
        self.system_lib = Path("/usr/lib/x86_64-linux-gnu")
        self._overlay(self.system_lib, self.system_lib)
        self._replace_dev()
        mount("--bind", write(self.scratch / "osrelease", "5.15.0-generic\n"), "/proc/sys/kernel/osrelease")
        self.prefix.mkdir(parents=True)
        mount("--bind", self.scratch / install.name, self.prefix)
        os.chdir(HOME)

    def _overlay(self, lower: Path, target: Path) -> None:
        layers = Path(tempfile.mkdtemp(dir=self.scratch))
        for folder in [layers / "upper", layers / "work", target]:
            folder.mkdir(exist_ok=True)
        mount(
            "-t",
            "overlay",
            "overlay",
            "-o",
            f"lowerdir={lower},upperdir={layers}/upper,workdir={layers}/work",
            target,
        )

    def _replace_dev(self) -> None:
        dev = self.scratch / "dev"
        (dev / "shm").mkdir(parents=True)
        for name in ["null", "zero", "random", "urandom"]:
            (dev / name).touch()
            mount("--bind", f"/dev/{name}", dev / name)
        mount("--rbind", dev, "/dev")

    @property
    def python(self) -> Path:
        return self.prefix / "bin/python"

    @property
    def site(self) -> Path:
        return max(self.prefix.glob("lib/python3.*/site-packages"), key=lambda it: len(str(it)))

    def spare(self, name: str) -> Path:
        return self.scratch / name

    def install_driver(self, driver: Driver) -> None:
        for old in [*self.system_lib.glob("libcuda.so*"), *self.system_lib.glob("libnvidia-ml.so*")]:
            old.unlink()
        driver.install(self.fake_driver, self.system_lib)
        driver.load_module(Path("/"))
        describe_bus(Path("/"), len(driver.gpus))
        self.ldconfig()

    def ldconfig(self) -> None:
        subprocess.run(["/sbin/ldconfig", "-X", "-i"], check=False, capture_output=True)

    def files(self, pattern: str) -> list[Path]:
        """The environment's copies of a library, whether conda or pip put them there."""
        found = [*self.prefix.glob(f"lib/{pattern}"), *self.site.glob(f"nvidia/*/lib/{pattern}")]
        if not found:
            raise FileNotFoundError(pattern)
        return sorted(found)

    def remove(self, *patterns: str) -> Path:
        """Returns the first library's path under its SONAME: its shortest name with a version."""
        soname = min((it for it in self.files(patterns[0]) if ".so." in it.name), key=lambda it: len(it.name))
        for pattern in patterns:
            for file in self.files(pattern):
                file.unlink()
        return soname

    def toolkit(self, spare: str, root: Path) -> Path:
        """Lays out a spare's CUDA libraries as NVIDIA's installer would, and returns the lib64."""
        (root / "lib64").mkdir(parents=True)
        for file in self.spare(spare).glob("lib/libcu*.so*"):
            copy = root / "lib64" / file.name
            if file.is_symlink():
                copy.symlink_to(file.readlink())
            else:
                copy.touch()
                mount("--bind", file, copy)
        return root / "lib64"

    def move_to(self, folder: Path, *patterns: str) -> None:
        """Takes libraries out of the environment."""
        folder.mkdir(parents=True, exist_ok=True)
        for file in {file for pattern in patterns for file in self.files(pattern)}:
            if file.is_symlink():
                (folder / file.name).symlink_to(file.readlink().name)
            else:
                shutil.copy(file, folder)
        self.remove(*patterns)

    def copy_packages(self, spare: str, *patterns: str) -> None:
        """Unpacks a spare's packages over what is there, as pip would."""
        site = max(self.spare(spare).glob("lib/python3.*/site-packages"), key=lambda it: len(str(it)))
        for pattern in patterns:
            for it in site.glob(pattern):
                if it.is_dir():
                    shutil.copytree(it, self.site / it.name, dirs_exist_ok=True)
                else:
                    shutil.copy(it, self.site)

    def go_online(self) -> None:
        """Gives commands the package managers, and this machine's settings for reaching their indexes."""
        self.variables["PATH"] += f":{self.tools}:{self.spare('uv')}/bin"
        settings = re.compile(r"(PIP|UV)_(CERT|INDEX_URL)|.*_(CA_BUNDLE|PROXY)|SSL_CERT_FILE", re.IGNORECASE)
        self.variables |= {name: value for name, value in os.environ.items() if settings.fullmatch(name)}
        self.variables |= {"PIP_NO_CACHE_DIR": "1", "TMPDIR": str(self.scratch)}
        if bundle := os.environ.get("SSL_CERT_FILE"):
            self.variables["MAMBA_SSL_VERIFY"] = bundle
        self.variables["CONDA_PKGS_DIRS"] = str(self.scratch / "pkgs")

    def must(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        done = self.run(*command)
        if done.returncode != 0:
            raise RuntimeError(f"{command} failed: {done.stderr}")
        return done

    def run(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, env=self.variables, capture_output=True, text=True, errors="replace", check=False
        )

    def paste(self, commands: list[str]) -> None:
        done = self.run("bash", "-c", "\n".join(["set -e", *commands, "env -0"]))
        if done.returncode != 0:
            raise RuntimeError(f"{commands} failed: {done.stderr[-3000:]}")
        self.variables = dict(it.split("=", 1) for it in done.stdout.split("\0") if it)
