"""With nothing activated, whygpu takes the environment of the project around the current directory."""

import base64
import hashlib
import json
import os
import subprocess

import pytest

from support.driver import A100, write
from support.packages import install


def environment(prefix):
    """It has a package that runs on PyTorch and cannot be imported, so the report shows where it looked."""
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", prefix], check=True)
    (site,) = prefix.glob("lib/*/site-packages")
    install(site, "trainer==1.0", {"trainer/__init__.py": "import torch\n"}, "torch")
    return prefix


def check_in(here, directory, *arguments):
    directory.mkdir(parents=True, exist_ok=True)
    done = subprocess.run(
        [here.program, "check", "--json", *arguments], cwd=directory, env=here.variables,
        capture_output=True, text=True, check=False, **here.user_settings(),
    )  # fmt: skip
    return done.stdout + done.stderr


@pytest.fixture
def project(here):
    here.install_driver("550.54.14", A100)
    return here.home / "my project"


@pytest.mark.parametrize(
    ("file", "text", "prefix", "says"),
    [
        ("uv.lock", "", ".venv", "the uv project in"),
        ("pixi.toml", "", ".pixi/envs/default", "the pixi project in"),
        ("pyproject.toml", "[tool.pixi.workspace]", ".pixi/envs/default", "the pixi project in"),
        ("poetry.lock", "", ".venv", "the Poetry project in"),
        ("train.py", "", ".venv", "the .venv of"),
    ],
)
def test_the_project_is_found_from_a_subdirectory(here, project, file, text, prefix, says):
    write(project / file, text)
    write(project / "packages/member/pyproject.toml")
    environment(project / prefix)
    report = check_in(here, project / "packages/member/src")
    assert (f"{says} {project}" in report, f"{project / prefix}" in report) == (True, True)
    assert "my project" not in here.run("check", "--markdown").stdout


def test_uv_may_keep_the_environment_elsewhere(here, project):
    write(project / "uv.lock")
    here.variables["UV_PROJECT_ENVIRONMENT"] = str(environment(here.home / "scratch/env"))
    assert "scratch/env" in check_in(here, project)


def test_poetry_keeps_one_environment_for_each_python_in_its_cache(here, project):
    write(project / "poetry.lock")
    write(here.home / ".config/pypoetry/config.toml", 'cache-dir = "~/cache"\n')
    digest = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(project)).digest()).decode()[:8]
    for name in [f"app-{digest}-py3.10", f"app-{digest}-py3.11", "app-AAAAAAAA-py3.11"]:
        environment(here.home / "cache/virtualenvs" / name)
    write(here.home / "cache/virtualenvs/envs.toml", f'[app-{digest}]\nminor = "3.11"\n')
    assert f"app-{digest}-py3.11" in check_in(here, project)


@pytest.mark.parametrize(
    ("variables", "is_taken"),
    [
        ({"VIRTUAL_ENV": "/opt/other"}, False),
        ({"CONDA_PREFIX": "/opt/conda/envs/a", "CONDA_DEFAULT_ENV": "a"}, False),
        ({"CONDA_PREFIX": "/opt/conda", "CONDA_DEFAULT_ENV": "base"}, True),
    ],
)
def test_an_active_environment_comes_first(here, project, variables, is_taken):
    environment(project / ".venv")
    here.variables |= variables
    assert ("trainer" in check_in(here, project)) == is_taken


def test_an_environment_on_path_counts_as_active(here, project):
    environment(project / ".venv")
    here.add_to("PATH", environment(here.home / "other") / "bin")
    assert "my project/.venv" not in check_in(here, project)


def test_a_home_directory_is_no_project(here, project):
    environment(here.home / ".venv")
    assert "trainer" not in check_in(here, project)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make another user's files")
def test_another_users_environment_is_not_taken(here, project):
    os.chown(environment(project / ".venv"), 1234, 1234)
    assert "trainer" not in check_in(here, project)


def kernel(directory, name, *argv, **more):
    spec = {"argv": [*map(str, argv), "-m", "ipykernel_launcher"], "display_name": f"GPU ({name})", **more}
    return write(directory / "kernels" / name / "kernel.json", json.dumps(spec, indent=1))


@pytest.mark.parametrize("name", ["train", "Train", "GPU (train)"])
def test_a_kernel_has_its_own_python_and_variables(here, project, name):
    python = environment(here.home / "env") / "bin/python"
    here.variables["GPU"] = "7"
    kernel(here.home / ".local/share/jupyter", "train", python, env={"CUDA_VISIBLE_DEVICES": "${GPU}"})
    report = check_in(here, project, "--kernel", name)
    assert ("trainer" in report, "CUDA_VISIBLE_DEVICES=7" in report) == (True, True)


def test_a_bare_python_is_the_one_that_runs_jupyter(here, project):
    server = environment(here.home / "server")
    write(here.home / "bin/jupyter", f"#!{server}/bin/python\n").chmod(0o755)
    here.add_to("PATH", here.home / "bin")
    kernel(server / "share/jupyter", "python3", "python")
    kernel(here.home / ".local/share/jupyter", "python3", "/usr/bin/python3")
    assert "trainer" in check_in(here, project, "--kernel", "python3")
    here.variables["JUPYTER_PREFER_ENV_PATH"] = "0"
    assert "trainer" not in check_in(here, project, "--kernel", "python3")


def test_kernels_that_cannot_be_checked(here):
    data = here.home / ".local/share/jupyter"
    kernel(data, "wrapped", "conda", "run", "python")
    write(data / "kernels/broken/kernel.json", '{\n "argv": ["python"],\n "env": {"TOKEN": "hunter2" }\n,}')
    for name, says in [("wrapped", "--pid"), ("broken", "line 4"), ("absent", "broken, wrapped")]:
        done = here.run("check", "--kernel", name)
        assert (done.returncode, says in done.stderr, "hunter2" in done.stderr) == (2, True, False)


def test_a_project_with_no_environment_does_not_take_its_parents(here, project):
    environment(project / ".venv")
    write(project / "inner/uv.lock")
    assert "trainer" not in check_in(here, project / "inner")


def test_a_kernels_python_may_start_with_a_tilde(here, project):
    environment(here.home / "env")
    kernel(here.home / ".local/share/jupyter", "train", "~/env/bin/python")
    assert "trainer" in check_in(here, project, "--kernel", "train")
