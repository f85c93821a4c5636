"""What an undo gives back and what it leaves, with the real pip and uv."""

import os
import shutil
import subprocess

import pytest

from support.driver import write
from support.trees import every_byte, tree
from support.upgrades import WheelEnvironment

APPLY = ("--apply", "--yes")
UNDO = ("--undo", "--yes")
RESNET = "torchvision/models/resnet.py"
EDITED = f"torchvision 0.20.1, with files that were edited after it was installed ({RESNET})"


@pytest.fixture(params=["pip", "uv"])
def any_venv(here, request):
    return WheelEnvironment(here, request.param)


@pytest.fixture
def venv(here):
    """uv is the quicker, where the installer makes no difference."""
    return WheelEnvironment(here, "uv")


def work_in(entries):
    return sorted((it["package"], it["kind"], it["certain"]) for it in entries)


def at_risk(report):
    return [it for repair in report.plan["repairs"] for it in repair["replaces"]]


def test_an_edited_file_is_announced_and_comes_back_offline(here, any_venv):
    before = every_byte(any_venv.with_edited_torchvision().prefix)
    (work,) = at_risk(here.fix())
    assert (work["kind"], work["files"]) == (
        "edited",
        [str((any_venv.site / RESNET).relative_to(any_venv.prefix))],
    )
    assert f"This replaces {EDITED}" in here.run("fix").stdout
    assert here.fix(*APPLY).verdict == "ready"
    here.paste(["python -c 'import torchvision.models.resnet, torchvision.only_0_21_0'"])
    any_venv.go_offline()
    assert here.fix(*UNDO, "--offline").json["undone"] == ["restore torchvision 0.20.1 from the saved files"]
    assert every_byte(any_venv.prefix) == before


def test_an_edit_that_keeps_the_size_counts_and_a_touch_does_not(here, venv):
    file = venv.with_edited_torchvision().site / RESNET
    file.write_text("version = '0.20.1'\n")
    assert at_risk(here.fix()) == []
    file.write_text("version = '0.20.X'\n")
    assert work_in(at_risk(here.fix())) == [("torchvision", "edited", True)]


def test_a_private_wheel_and_an_editable_dependency_come_back(here, any_venv):
    before = every_byte(any_venv.with_private_xformers_and_editable_sympy().prefix)
    assert work_in(at_risk(here.fix())) == [("sympy", "editable", False), ("xformers", "private-build", True)]
    report = here.fix(*APPLY)
    assert work_in(report.plan["replaced"]) == [
        ("sympy", "editable", True),
        ("xformers", "private-build", True),
    ]
    assert "sympy-1.13.1" in any_venv.versions()
    any_venv.go_offline()
    here.fix(*UNDO)
    assert every_byte(any_venv.prefix) == before


def test_only_displaced_files_are_held_and_keep_frees_them(here, venv):
    venv.with_edited_torchvision()
    former = [
        it
        for pattern in ["torchvision*/**/*", "../../../*/torchvision", "../../../share/torchvision/*"]
        for it in venv.site.glob(pattern)
    ]
    size = sum(it.stat().st_size for it in former if it.is_file())
    assert here.fix(*APPLY).plan["saved_bytes"] == size
    assert "whygpu fix --keep" in here.run("fix").stdout
    repaired = tree(venv.prefix)

    refused = here.run("fix", "--keep", stdin=b"n\n")
    assert (refused.returncode, tree(venv.prefix)) == (2, repaired)
    assert f"delete the saved copy of {EDITED}" in refused.stderr
    assert here.fix("--keep", "--yes").json["freed_bytes"] == size
    assert tree(venv.prefix) == {name: it for name, it in repaired.items() if not name.startswith(".whygpu")}
    assert not here.fix(*UNDO).json["changed"]
    assert not here.fix("--keep").json["changed"]


def test_a_package_that_a_later_one_needs_stays(here, any_venv):
    any_venv.with_private_xformers_and_editable_sympy()
    here.fix(*APPLY)
    any_venv.publish(
        "monitor", "1.0", "Nvidia.ML-py (>=11)", "sympy>=1.13,<1.14.dev0", "absent; extra == 'test'"
    )
    any_venv.install("monitor")
    report = here.fix(*UNDO).json
    assert any_venv.versions() == [
        "monitor-1.0",
        "nvidia_ml_py-12.0",
        "sympy-1.14.dev0",
        "torch-2.6.0",
        "xformers-0.0.29+6e10bd2",
    ]
    here.paste(
        ["python -c 'import monitor, nvidia_ml_py.models.resnet'", "test -x $VIRTUAL_ENV/bin/nvidia_ml_py"]
    )
    assert not any("nvidia-ml-py" in it for it in report["undone"])
    stays, unsuited = report["remarks"]
    assert stays.startswith("nvidia-ml-py stays, since monitor needs it")
    assert unsuited.endswith("needs sympy >=1.13,<1.14.dev0, but sympy 1.14.dev0 is back now.")


def test_a_package_that_a_later_one_needs_through_an_extra_stays(here, venv):
    venv.with_private_xformers_and_editable_sympy()
    here.fix(*APPLY)
    venv.publish("plugin", "1.0", 'nvidia-ml-py; extra == "with-cuda"')
    venv.install("plugin")
    here.fix(*UNDO)
    assert "nvidia_ml_py-12.0" in venv.versions()


def test_an_edit_made_after_the_repair_is_not_lost(here, venv):
    before = every_byte(venv.with_edited_torchvision().prefix)
    here.fix(*APPLY)
    mine = {it: venv.edit(it).read_text() for it in [RESNET, "torchvision/only_0_21_0.py"]}
    assert len(here.fix(*UNDO).json["remarks"]) == 2
    for file, kept in [(RESNET, RESNET + ".yours"), ("torchvision/only_0_21_0.py",) * 2]:
        assert (venv.site / kept).read_text() == mine[file]
        (venv.site / kept).unlink()
    assert every_byte(venv.prefix) == before


@pytest.mark.parametrize("how", ["upgraded since", "--keep-packages"])
def test_an_edited_file_that_cannot_go_back_is_moved_out(here, venv, how):
    edited = venv.with_edited_torchvision().site / RESNET
    text = edited.read_text()
    here.fix(*APPLY)
    if how == "upgraded since":
        venv.publish_extension("torchvision", "0.21.1", fits=True)
        venv.install("torchvision==0.21.1")
    packages = every_byte(venv.site)
    report = here.fix(*UNDO, *[how] * how.startswith("--")).json
    assert (report["undone"], every_byte(venv.site)) == ([], packages)
    assert report["remarks"][-1].endswith(f"{venv.prefix}/whygpu-saved.")
    saved = [it for it in (venv.prefix / "whygpu-saved").rglob("*") if it.is_file()]
    assert [(it.name, it.read_text()) for it in saved] == [("resnet.py", text)]


def kill_during_install(here, venv):
    """As pip leaves things between putting the old package aside and unpacking the new one."""
    script = f"""#!/bin/sh
        [ "$1" != --version ] || exec echo uv 1.0.0
        cd {venv.site}; mv torchvision '~orchvision'
        mv torchvision-0.20.1.dist-info '~orchvision-0.20.1.dist-info'
        mkdir torchvision; echo half >torchvision/new.py; kill -9 $PPID"""
    uv = write(here.home / "killer/uv", script)
    uv.chmod(0o755)
    plain = dict(here.variables)
    here.add_to("PATH", uv.parent)
    here.variables["FAULT"] = "kill"
    assert here.run("fix", *APPLY).returncode == -9
    here.variables = plain


def test_a_half_done_install_is_never_called_healthy_or_kept(here, venv):
    before = every_byte(venv.with_edited_torchvision().prefix)
    kill_during_install(here, venv)
    planned = here.run("fix").stdout
    assert (
        "nothing to repair" in planned,
        "was interrupted" in planned,
        "whygpu fix --apply" in planned,
    ) == (
        False,
        True,
        True,
    )
    assert "was interrupted" in here.run("fix", "--keep", "--yes").stderr

    half_agreed = here.run("fix", "--apply", stdin=b"y\nn\n")
    assert (half_agreed.returncode, every_byte(venv.prefix)) == (2, before)
    assert "the fix that was interrupted was undone" in half_agreed.stdout


def test_what_the_user_does_after_a_kill_stays(here, venv):
    before = every_byte(venv.with_edited_torchvision().prefix)
    project = write(here.home / "project/__init__.py", "old")
    for it in [project, project.parent]:
        os.utime(it, (1e9, 1e9))
    venv.publish("monitor", "1.0")
    kill_during_install(here, venv)
    venv.install("monitor")
    write(venv.site / "sitecustomize.py", "mine")
    write(venv.site / "torch/patch.py", "mine")
    venv.edit("torch/version.py")
    project.parent.rename(venv.site / "project")
    mine = {
        name: it
        for name, it in every_byte(venv.prefix).items()
        if before.get(name) != it and "orchvision" not in name
    }
    here.fix(*UNDO)
    assert every_byte(venv.prefix) == before | {
        name: it for name, it in mine.items() if ".whygpu" not in name
    }


@pytest.mark.parametrize("options", ["-a", "-al", "-r"])
def test_a_copy_of_the_environment_is_undone_alone(here, venv, options):
    before = {name: it[-1] for name, it in every_byte(venv.with_edited_torchvision().prefix).items()}
    here.fix(*APPLY)
    repaired = every_byte(venv.prefix)
    subprocess.run(["cp", options, venv.prefix, copy := here.home / "copy"], check=True)
    assert here.fix(*UNDO, "--env", copy).json["remarks"] == []
    restored = {name: it[-1] for name, it in every_byte(copy).items()}
    assert {name: it for name, it in restored.items() if isinstance(it, bytes)} == {
        name: it for name, it in before.items() if isinstance(it, bytes)
    }
    assert every_byte(venv.prefix) == repaired


def test_a_package_that_was_moved_to_another_folder_and_linked(here, any_venv):
    any_venv.with_edited_torchvision()
    shutil.move(any_venv.site / "torchvision", elsewhere := here.home / "elsewhere")
    (any_venv.site / "torchvision").symlink_to(elsewhere)
    before = every_byte(any_venv.prefix), every_byte(elsewhere)
    here.run("fix", *APPLY)
    here.fix(*UNDO)
    assert (every_byte(any_venv.prefix), every_byte(elsewhere)) == before


def test_a_project_around_the_venv_is_not_touched(here, venv):
    venv.with_edited_torchvision()
    log = write(venv.prefix / "runs/train.log", "epoch 1\n")
    uv = write(
        here.home / "busy/uv",
        f"#!/bin/sh\necho epoch 2 >>{log}; touch {log.parent}/model.pt {venv.site}/mine.py\n"
        f'PATH=${{PATH#*:}} exec uv "$@"\n',
    )
    uv.chmod(0o755)
    here.add_to("PATH", uv.parent)
    here.fix(*APPLY)
    here.fix(*UNDO)
    assert (set(log.read_text().splitlines()), log.stat().st_nlink) == ({"epoch 1", "epoch 2"}, 1)
    assert (log.with_name("model.pt").exists(), (venv.site / "mine.py").exists()) == (True, True)


def test_a_file_damaged_through_its_link_to_uvs_cache_is_downloaded_again(here, venv):
    here.variables["UV_LINK_MODE"] = "hardlink"
    venv.install("torch==2.6.0")
    library = venv.site / "torch/lib/libtorch_cuda.so"
    assert library.stat().st_nlink > 1
    os.truncate(library, 100)
    report = here.fix(*APPLY)
    assert (report.json["basis"], report.verdict) == ("confirmed", "ready")


def test_the_users_own_site_packages_and_scripts_come_back(here):
    venv = WheelEnvironment(here, "pip")
    write(venv.prefix / "pyvenv.cfg", (venv.prefix / "pyvenv.cfg").read_text().replace("= false", "= true"))
    venv.publish_extension("torchvision", "0.20.1", fits=False)
    venv.publish_extension("torchvision", "0.21.0", fits=True)
    venv.install("--user", "torch==2.6.0", "torchvision==0.20.1")
    local = here.home / ".local"
    with next(local.glob(f"lib/*/site-packages/{RESNET}")).open("a") as file:
        file.write("# my own work\n")
    before = every_byte(local), every_byte(venv.prefix)
    assert work_in(at_risk(here.fix())) == [("torchvision", "edited", True)]
    assert here.fix(*APPLY).json["changed"]
    here.fix(*UNDO)
    assert (every_byte(local), every_byte(venv.prefix)) == before


def test_a_package_that_a_later_one_in_the_user_site_needs_stays(here):
    venv = WheelEnvironment(here, "pip").with_private_xformers_and_editable_sympy()
    write(venv.prefix / "pyvenv.cfg", (venv.prefix / "pyvenv.cfg").read_text().replace("= false", "= true"))
    here.fix(*APPLY)
    venv.publish("monitor", "1.0", "nvidia-ml-py")
    venv.install("--user", "monitor")
    assert here.fix(*UNDO).json["remarks"][0].startswith("nvidia-ml-py stays, since monitor needs it")
    here.paste(["python -c 'import monitor, nvidia_ml_py'"])


@pytest.mark.parametrize("damage", ["cut", "escape", "newer"])
def test_a_manifest_that_cannot_be_trusted_is_kept_and_not_obeyed(here, venv, damage):
    venv.with_edited_torchvision()
    here.fix(*APPLY)
    (manifest,) = venv.prefix.glob(".whygpu/*/manifest")
    text = manifest.read_text()
    manifest.write_text(
        {
            "cut": text[:-9],
            "escape": text + '["../notes",null,null]\n',
            "newer": text.replace(":1,", ":2,", 1),
        }[damage]
    )
    before = tree(here.home)
    done = here.run("fix", *UNDO)
    assert (done.returncode, tree(here.home)) == (2, before)
    assert ("a newer whygpu" if damage == "newer" else "damaged") in done.stderr
