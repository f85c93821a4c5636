"""`whygpu fix` with a package manager: the real pip on local wheels, and a stand-in for conda."""

import shutil

import pytest

from support import managers, software
from support.driver import RTX_2080_TI, RTX_4090, write
from support.trees import tree

APPLY = ("--apply", "--yes")
UNDO = ("--undo", "--yes")


def stock(server, cuda="11.0", cudnn="8.0.5"):
    channel = managers.install_conda(server.home)
    software.cuda_libraries(channel / f"cudatoolkit-{cuda}.3/lib", cuda)
    software.cudnn(channel / f"cudnn-{cudnn}/lib", cudnn, cuda)
    server.add_to("PATH", server.home / "miniconda3/condabin")
    return channel


def records(environment):
    return sorted(it.name for it in environment.prefix.glob("conda-meta/*.json"))


@pytest.fixture
def bare(here):
    """TensorFlow 2.4 in a conda environment, and no CUDA but in the channel."""
    here.install_driver("550.54.14", RTX_4090)
    conda = here.conda()
    software.tensorflow(conda.site, "2.4.1")
    stock(here)
    return conda


def test_conda_installs_the_runtime_and_undo_removes_it(here, bare):
    before = tree(here.home)
    assert here.fix().json["basis"] == "predicted"
    done = here.run("fix", *APPLY)
    assert "install cudatoolkit=11.0" in done.stderr
    assert "Done (confirmed)" in done.stdout
    assert not here.fix(*APPLY).json["changed"]
    assert "uninstall cudatoolkit 11.0.3=0" in here.fix(*UNDO).json["undone"]
    assert tree(here.home) == before


def test_offline_downloads_nothing_and_says_so(here, bare):
    report = here.fix(*APPLY, "--offline")
    assert (report.status, report.json["changed"], records(bare)) == (1, False, [])
    assert "--offline" in report.plan["remarks"][0]


def test_undo_reinstalls_the_recorded_version_and_spares_later_packages(here, bare):
    software.cuda_libraries(here.home / ".channel/cudatoolkit-10.2.89/lib", "10.2")
    write(here.home / ".channel/later-1.0/lib/later.txt")
    here.paste([f"conda install -y -p {bare.prefix} cudatoolkit=10.2 >&2"])
    here.fix(*APPLY)
    assert records(bare) == ["cudatoolkit-11.0.3-0.json", "cudnn-8.0.5-0.json"]
    here.paste([f"conda install -y -p {bare.prefix} later=1.0 >&2"])
    assert "leave out --offline" in here.run("fix", *UNDO, "--offline").stderr
    here.fix(*UNDO)
    assert records(bare) == ["cudatoolkit-10.2.89-0.json", "later-1.0-0.json"]


def test_an_install_that_fails_halfway_is_taken_back(here, bare):
    shutil.rmtree(here.home / ".channel/cudnn-8.0.5")
    write(bare.lib / "libcufft.so.10", "broken")
    before = tree(here.home)
    done = here.run("fix", *APPLY)
    assert done.returncode == 2
    assert "conda failed: exit status 1; what had been done was taken back" in done.stderr
    assert tree(here.home) == before


@pytest.mark.parametrize("goes_on", [False, True])
def test_a_kill_while_conda_is_at_work(here, bare, goes_on):
    before = tree(here.home)
    here.variables |= {"CONDA_KILLS_PARENT": "1", "FAULT": "kill"}
    assert here.run("fix", *APPLY).returncode == -9
    del here.variables["CONDA_KILLS_PARENT"]
    assert "cut short" in here.fix().plan["remarks"][0]
    if goes_on:
        assert here.fix(*APPLY).verdict == "ready"
    here.fix(*UNDO)
    assert tree(here.home) == before


def test_what_conda_installs_is_linked_for_a_build_that_does_not_look_there(here):
    here.install_driver("550.54.14", RTX_4090)
    conda = here.conda()
    software.tensorflow(conda.site, "2.10.1")
    stock(here, "11.2", "8.1.1")
    report = here.fix(*APPLY)
    assert (report.actions, report.json["basis"]) == (["install", "connect", "link"], "confirmed")
    assert here.check().library("libcudnn.so.8")["via"] == "RUNPATH"


def test_a_venv_gets_a_cuda_that_pip_lacks_from_a_prefix_beside_it(here):
    here.install_driver("550.54.14", RTX_4090)
    venv = here.venv(python="3.8")
    software.tensorflow(venv.site, "2.4.1")
    stock(here)
    before = tree(here.home)
    assert here.fix(*APPLY).verdict == "ready"
    assert here.check().library("libcusolver.so.10")["real_path"].startswith(f"{venv.prefix}-cuda-11.0/lib/")
    here.fix(*UNDO)
    assert tree(here.home) == before


def test_a_cuda_that_no_channel_has_is_unpacked_by_hand_and_connected_next_time(here):
    here.install_driver("440.33.01", RTX_2080_TI)
    software.tensorflow(here.conda(python="3.6").site, "1.11.0")
    report = here.fix(*APPLY)
    runfile, archive, again = report.plan["left"][0]["fixes"][0]["commands"]
    assert runfile.endswith(f"--toolkitpath={here.home}/cuda-9.0")
    assert (report.json["changed"], again) == (False, "whygpu fix --apply")

    software.toolkit(here.home / "cuda-9.0", "9.0")
    report = here.fix(*APPLY)
    assert (report.json["basis"], report.plan["left"][0]["libraries"]) == ("confirmed", ["libcudnn.so.7"])
    software.cudnn(here.home / "download/cuda/lib64", "7.6.5", "9.0")
    here.paste(["tar -cf cudnn-9.0-linux-x64.tgz -C download cuda", "rm -r download", archive])
    assert here.fix(*APPLY).verdict == "ready"


@pytest.fixture
def venv(here):
    here.variables |= {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(here.home / "index"),
        "PIP_NO_CACHE_DIR": "1",
    }
    here.variables |= {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    return here.real_venv(with_pip=True)


def publish(server, name, version, fill, *requires):
    contents = server.root / "wheels" / f"{name}-{version}"
    fill(contents)
    managers.wheel(server.home / "index", name, version, contents, requires)


def installed(environment):
    return sorted(it.stem for it in environment.site.glob("*.dist-info"))


def test_pip_installs_nvidias_wheels_for_a_build_that_does_not_name_them(here, venv):
    here.install_driver("550.54.14", RTX_4090)
    software.tensorflow(venv.site, "2.10.1")
    software.nvidia_wheels(here.root / "all", "11.8", "8.6.0")
    for part in (here.root / "all/nvidia").iterdir():
        name, version = (
            f"nvidia-{part.name.replace('_', '-')}-cu11",
            "8.6.0.163" if part.name == "cudnn" else "11.8",
        )
        publish(here, name, version, lambda to, part=part: shutil.copytree(part, to / "nvidia" / part.name))
    before = tree(venv.prefix)
    report = here.fix(*APPLY)
    assert (report.verdict, report.actions) == ("ready", ["install", "connect", "link"])
    here.fix(*UNDO)
    assert tree(venv.prefix) == before


def test_the_version_changes_only_when_asked_and_comes_back(here, venv):
    def torch(version, cuda):
        def fill(to):
            site = to.with_name(to.name + "-layout") / venv.site.parent.name / "site-packages"
            software.torch(site, version, cuda, "sm_86")
            software.nvidia_wheels(site, cuda, "9.1.0")
            shutil.copytree(site, to)

        publish(here, "torch", version, fill)

    here.install_driver("570.26", RTX_4090)
    torch("2.11.0", "13.0")
    torch("2.10.0", "12.8")
    # PyTorch's own index, which has 2.11 for CUDA 12, is out of reach.
    row = (
        'versions = "2.11.0", pythons = "3.10 3.11 3.12 3.13", glibc = "2.28", pypi = "cu130", cudnn = "9.19"'
    )
    write(
        here.home / ".config/whygpu/tables.toml",
        f'torch = [{{ {row}, source = "test", checked = "2026-12-25" }}]',
    )
    here.paste(["python -m pip install -q torch==2.11.0"])
    before = installed(venv)

    report = here.fix(*APPLY)
    assert (report.json["changed"], report.plan["left"][0]["id"]) == (False, "driver-too-old")
    assert report.plan["left"][0]["fixes"][0]["apply"] == "whygpu fix --apply --change-version"
    assert "install a newer NVIDIA driver" in report.plan["administrator"]
    report = here.fix(*APPLY, "--change-version")
    assert (report.verdict, report.plan["administrator"]) == ("ready", None)
    assert "torch-2.10.0" in installed(venv)
    here.fix(*UNDO)
    assert installed(venv) == before


def test_the_cuda_build_of_the_same_version_is_no_change_of_version(server):
    server.install_driver("550.54.14", RTX_4090)
    software.torch(server.venv().site, "2.5.0+cpu", None)
    (repair,) = server.fix().plan["repairs"]
    assert (repair["changes_version"], repair["commands"][0].split()[-2:]) == (
        False,
        ["--force-reinstall", "torch==2.5.0"],
    )
