"""Files of the user's own that an install meets: those it overwrites, and those written while it runs."""

import errno
import os
import shutil
import subprocess
import time

import pytest

from support.driver import write
from support.trees import every_byte
from support.upgrades import WheelEnvironment

APPLY = ("--apply", "--yes")
UNDO = ("--undo", "--yes")
WORK = [
    "share/jupyter/kernels/mine/kernel.json",
    "{site}/mylab/new.py",
    "{site}/torch/patch.py",
    "{site}/mine.py",
    "{site}/newlab/new.py",
    "bin/launch",
]


@pytest.fixture
def venv(here):
    venv = WheelEnvironment(here, "uv").with_edited_torchvision()
    write(venv.site / "mylab/model.py", "old")
    return venv


def wrap_uv(here, script):
    """The script runs in place of `uv pip install`, and may call the real one as $uv."""
    real = shutil.which("uv", path=here.variables["PATH"])
    text = f'#!/bin/sh\nuv={real}\ncase "$*" in *" install "*) ;; *) exec $uv "$@" ;; esac\n{script}\n'
    wrapper = write(here.home / "wrapper/uv", text)
    wrapper.chmod(0o755)
    here.add_to("PATH", wrapper.parent)


def working_meanwhile(venv):
    files = [venv.prefix / it.format(site=venv.site) for it in WORK]
    script = "".join(f"mkdir -p {it.parent}; echo mine >{it}; " for it in files)
    return files, script + f"sed -i s/old/mine/ {venv.site}/mylab/model.py; sleep 0.1; "


def test_work_during_an_install_stays_in_place(here, venv):
    files, script = working_meanwhile(venv)
    wrap_uv(here, script + 'exec $uv "$@"')
    assert here.fix(*APPLY).verdict == "ready"
    assert here.fix(*UNDO).json["remarks"] == []
    assert {it.read_text().strip() for it in [*files, venv.site / "mylab/model.py"]} == {"mine"}


def test_work_during_an_install_that_fails_is_kept(here, venv):
    files, script = working_meanwhile(venv)
    wrap_uv(here, script + "exit 1")
    done = here.run("fix", *APPLY)
    assert done.returncode == 2
    assert ("whygpu/saved" in done.stderr, "model.py.yours" in done.stderr) == (True, True)
    kept = [
        here.home / ".local/state/whygpu/saved" / venv.prefix.name / it.relative_to(venv.prefix)
        for it in files
    ]
    assert {it.read_text().strip() for it in [*kept, venv.site / "mylab/model.py.yours"]} == {"mine"}


def test_a_failed_install_saves_doubtful_files_where_the_user_keeps_state(here, venv):
    here.variables["XDG_STATE_HOME"] = str(here.home / "state")
    files = [venv.site / it for it in ["nvidia/cufile/lib/libcufile.so.0", "newlab/libmine.so"]]
    wrap_uv(here, "".join(f"mkdir -p {it.parent}; echo new >{it}; " for it in files) + "sleep 0.1; exit 1")
    assert here.run("fix", *APPLY).returncode == 2
    saved = (here.home / "state/whygpu/saved").rglob("lib*.so*")
    assert ([it.name for it in saved], [it.exists() for it in files]) == (["libmine.so"], [False, False])


def test_a_lock_file_that_is_rewritten_in_place_comes_back(here, venv):
    write(venv.prefix / ".lock", "1234")
    before = every_byte(venv.prefix)
    wrap_uv(here, f'echo 5678 >{venv.prefix}/.lock; exec $uv "$@"')
    here.fix(*APPLY)
    here.fix(*UNDO)
    assert every_byte(venv.prefix) == before


@pytest.mark.parametrize("signal", ["TERM", "HUP"])
def test_a_signal_during_an_install_loses_nothing(here, venv, signal):
    before = every_byte(venv.prefix)
    wrap_uv(here, f'$uv "$@"; kill -{signal} $PPID; sleep 1')
    here.run("fix", *APPLY)
    here.run("fix", *UNDO)
    assert every_byte(venv.prefix) == before


def test_files_copied_with_their_times_after_a_kill_stay(here, venv):
    write(here.home / "patch/sub/mine.py", "mine")
    wrap_uv(here, f"mkdir {venv.site}/half; sleep 0.1; kill -9 $PPID")
    here.variables["FAULT"] = "kill"
    assert here.run("fix", *APPLY).returncode == -9
    time.sleep(1.3)  # Files that arrive sooner may be the package manager's last.
    here.paste([f"cp -a ~/patch/. {venv.site}/torch"])
    here.fix(*UNDO)
    assert ((venv.site / "torch/sub/mine.py").read_text(), (venv.site / "half").exists()) == ("mine", False)


@pytest.mark.parametrize("file", ["README.md", "configs/base/train.yaml"])
def test_a_file_that_a_wheel_overwrites_comes_back(here, venv, file):
    write(venv.prefix / file, "mine")
    write(venv.layout("torchvision", "0.21.0") / "torchvision-0.21.0.data/data" / file, "the wheel's")
    venv.publish("torchvision", "0.21.0")
    before = every_byte(venv.prefix)
    here.fix(*APPLY)
    assert (venv.prefix / file).read_text() == "the wheel's"
    here.fix(*UNDO)
    assert every_byte(venv.prefix) == before


def test_a_project_in_the_same_directory_is_left_alone_when_an_install_fails(here, venv):
    source = write(venv.prefix / "src/old.py", "old").parent
    write(source / "model.py", "old")
    wrap_uv(here, f"cd {source}; mv old.py new.py; sed -i s/old/mine/ model.py; sleep 0.1; exit 1")
    assert here.run("fix", *APPLY).returncode == 2
    assert {it.name: it.read_text() for it in source.iterdir()} == {"new.py": "old", "model.py": "mine"}


def test_nothing_is_installed_if_a_directory_cannot_be_saved(here, venv):
    before = every_byte(venv.prefix)
    faults = shutil.copy(here.fake_driver / "libread_faults.so", here.root)
    here.variables |= {"LD_PRELOAD": str(faults), "READ_FAULT": str(errno.ESTALE), "READ_FAULT_PATH": "mylab"}
    done = here.run("fix", *APPLY)
    assert (done.returncode, "mylab: Stale file handle" in done.stderr) == (2, True)
    assert every_byte(venv.prefix) == before


def test_a_legacy_editable_install_comes_back_beside_a_later_one(here):
    venv = WheelEnvironment(here, "pip").with_private_xformers_and_editable_sympy()
    here.paste(["python -m pip uninstall -qy sympy"])
    fork = write(here.home / "fork/sympy/__init__.py", "is_fork = True").parents[1]
    write(fork / "sympy.egg-info/PKG-INFO", "Metadata-Version: 1.0\nName: sympy\nVersion: 1.14.dev0\n")
    write(venv.site / "sympy.egg-link", f"{fork}\n.")
    paths = write(venv.site / "easy-install.pth", f"{fork}\n")
    here.fix(*APPLY)
    assert "sympy-1.13.1" in venv.versions()
    write(paths, "/later/project\n")
    assert "restore sympy 1.14.dev0 from the saved files" in here.fix(*UNDO).json["undone"]
    assert paths.read_text() == f"/later/project\n{fork}\n"
    here.paste(["python -c 'from sympy import is_fork'"])


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can mount")
def test_on_an_overlay_other_packages_are_not_copied(here, venv):
    for name, version in [("lab", "1.0"), ("torchvision", "0.21.0")]:
        write(venv.layout(name, version) / "tests/__init__.py", name)
        venv.publish(name, version)
    venv.install("lab")
    before = every_byte(venv.prefix)
    upper, work = (write(here.home / it / ".keep").parent for it in ["upper", "work"])
    (upper / ".keep").unlink()
    options = f"lowerdir={venv.prefix},upperdir={upper},workdir={work}"
    here.run("--version")  # The files become the user's.
    if subprocess.run(
        ["mount", "-t", "overlay", "overlay", "-o", options, venv.prefix], check=False
    ).returncode:
        pytest.skip("this machine allows no overlay")
    try:
        assert here.fix(*APPLY).verdict == "ready"
        assert list(upper.glob("lib/*/site-packages/torch/lib/*")) == []
        here.fix(*UNDO)
        assert every_byte(venv.prefix) == before
    finally:
        subprocess.run(["umount", venv.prefix], check=True)
