"""sys.path and the choice of package, against real CPython and real uv."""

import json
import os
import random
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from search_paths import (
    FEATURES,
    PYTHONS,
    QUESTION,
    Layout,
    assert_same,
    imported,
    python_path,
    script_in_current_folder,
    small_torch,
    user_base,
    user_site,
)

from support.driver import write


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("feature", FEATURES)
def test_each_feature_alone(here, python, feature):
    layout = Layout(here, python, system_site=True)
    small_torch(layout.site)
    feature(layout)
    layout.assert_agrees()


@pytest.mark.parametrize("seed", range(40))
def test_random_layouts(here, seed):
    chance = random.Random(seed)
    layout = Layout(here, chance.choice(PYTHONS), system_site=chance.random() < 0.5)
    layout.gets_torch = lambda: chance.random() < 0.3
    layout.folder(layout.site)
    for feature in chance.sample(FEATURES, 6):
        feature(layout)
    layout.assert_agrees()


@pytest.mark.parametrize("python", PYTHONS)
def test_values_of_pythonnousersite(here, python):
    layout = Layout(here, python, system_site=True)
    user_site(layout)
    for value in ["", "0", "00", " 0", "0 ", "-0", "+0", "1", "10", "-1", "0.0", "false"]:
        layout.variables["PYTHONNOUSERSITE"] = value
        layout.assert_agrees()


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("lib", ["lib", "lib-own"])
def test_pythonhome_and_pythonplatlibdir(here, python, lib):
    layout = Layout(here, python)
    stdlib = Path(subprocess.check_output([python, "-c", "import os; print(os.__file__)"], text=True)).parent
    if lib != "lib" and stdlib.name in ("python3.6", "python3.7", "python3.8"):
        pytest.skip("PYTHONPLATLIBDIR is from Python 3.9")
    for home in ["home", "exec-home"]:
        for folder in {"lib", lib}:
            layout.folder(f"{home}/{folder}/{stdlib.name}/site-packages")
            layout.folder(f"{home}/{folder}/{stdlib.name}/dist-packages")
    own = layout.home / "home" / lib / stdlib.name
    for entry in stdlib.iterdir():
        if not entry.name.endswith("-packages"):
            (own / entry.name).symlink_to(entry)
    (layout.home / "exec-home" / lib / stdlib.name / "lib-dynload").symlink_to(stdlib / "lib-dynload")
    layout.python = python
    for value in [f"{layout.home}/home", f"{layout.home}/home:{layout.home}/exec-home"]:
        layout.variables |= {"PYTHONHOME": value, "PYTHONPLATLIBDIR": lib}
        folders, *choice = layout.ask_python()
        assert_same(layout.check(), [it for it in folders if it.endswith("-packages")], *choice)


@pytest.mark.parametrize(
    "arguments",
    [
        "work/train.py", "linked.py", "work", "-- work/train.py", "-m ask", "-umask", "-E -m ask",
        "-u -X dev -W ignore work/train.py", "-Wignore::ImportWarning work/train.py -I", "-I work/train.py",
        "-X dev -Es work/train.py", "-S -m ask", "-P work/train.py", "-c exec(open('ask.py').read())",
    ],
)  # fmt: skip
def test_how_a_running_python_was_started(here, arguments):
    if "-P" in arguments and sys.version_info < (3, 11):
        pytest.skip("-P is from Python 3.11")
    layout = Layout(here, system_site=True)
    for feature in [python_path, user_base, script_in_current_folder]:
        feature(layout)
    small_torch(layout.site)
    write(layout.home / "work/torch/__init__.py")
    for script in ["ask.py", "work/train.py", "work/__main__.py"]:
        write(layout.home / script, QUESTION)
    (layout.home / "linked.py").symlink_to("work/train.py")
    with layout.start(*arguments.split()) as python:
        folders, *choice = json.loads(python.stdout.readline())
        report = layout.check("--pid", str(python.pid))
    first = [str(layout.home), f"{layout.home}/work", "work"]
    assert_same(report, [os.path.normpath(layout.home / it) for it in folders if it not in first], *choice)


def test_a_package_that_is_called_torch(here, torch_here):
    write(here.home / "torch/__init__.py")
    write(here.home / "my_torch/work.py")
    report = here.check()
    assert (report.verdict, report.alarms) == ("not-ready", ["package-shadowed"])
    here.paste(report.finding("package-shadowed")["fixes"][0]["commands"])
    assert here.check().verdict == "ready"
    assert [it.name for it in (here.home / "my_torch").iterdir()] == ["work.py"]


def test_a_namesake_only_warns_of_the_other_environments(here, torch_here):
    here.conda("active")
    write(here.home / "torch.py")
    assert here.check("--all-envs").ids("warning") == ["package-shadowed"]


@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")
@pytest.mark.parametrize("where", ["project", "overlay", "both"])
def test_under_uv_run_with(here, where):
    layout = Layout(here)
    name = "extra" if where == "project" else "torch"
    wheel = layout.home / f"{name}-2.6.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as files:
        files.writestr(f"{name}/__init__.py", "")
        files.writestr(f"{name}/version.py", "__version__ = '2.6.0'\ncuda = None\n")
        files.writestr(
            f"{name}-2.6.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 2.6.0\n"
        )
        files.writestr(f"{name}-2.6.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        files.writestr(f"{name}-2.6.0.dist-info/RECORD", "")
    if where != "overlay":
        small_torch(layout.site)

    def under_uv(*command):
        return subprocess.run(
            [shutil.which("uv"), "run", "--no-project", "--python", layout.python, "--with", wheel, *command],
            env=layout.variables | {"UV_CACHE_DIR": str(layout.home / "uv's cache 缓存")},
            cwd=layout.home, input="", stdout=subprocess.PIPE, text=True, check=False,
        )  # fmt: skip

    report = here.read_report(under_uv(here.program, "check", "--json"))
    folders, *choice = json.loads(under_uv("python", "-c", QUESTION).stdout)
    # Each run has a temporary venv of its own, which comes first.
    del report.json["environment"]["search_path"][0]
    assert_same(report, folders[1:], *choice)
    assert imported(report).startswith(str(layout.site)) == (where == "project")
    assert report.json["environment"]["prefix"] == str(layout.prefix)
    assert "builds-v" not in report.commands("cpu-only-build")


def test_with_no_home_the_accounts_own_is_used(here):
    layout = Layout(here, system_site=True)
    small_torch(layout.home / ".local" / layout.tail)
    account = write(layout.home / "passwd", f"ann:x:{os.getuid()}:{os.getgid()}::{layout.home}:/bin/sh\n")
    del layout.variables["HOME"]
    layout.variables |= {
        "LD_PRELOAD": "libnss_wrapper.so",
        "NSS_WRAPPER_PASSWD": str(account),
        "NSS_WRAPPER_GROUP": "/etc/group",
        "ASAN_OPTIONS": "verify_asan_link_order=0",
        "NSS_WRAPPER_DISABLE_DEEPBIND": "1",
    }
    layout.assert_agrees()
    assert imported(layout.check()).startswith(f"{layout.home}/.local/")
