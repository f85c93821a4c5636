"""`whygpu fix` with what is on the machine already: links, files set aside, and hooks."""

import json
import subprocess

import pytest

from support import software
from support.binaries import Library
from support.driver import A10, RTX_4090, write
from support.trees import tree

APPLY = ("--apply", "--yes")
UNDO = ("--undo", "--yes")


def really_loads(environment, name):
    """Asks the real loader, through the environment's own miniature Python."""
    done = subprocess.run(
        [environment.python, name], input="", capture_output=True, text=True, env={}, check=False
    )
    return done.stdout.startswith("loaded\n")


def test_a_plan_changes_nothing_and_is_what_check_shows(here, stray_cuda):
    before = tree(here.home)
    report = here.fix()
    assert (report.status, report.json["changed"], report.json["basis"]) == (1, False, "simulated")
    assert report.actions == ["link"]
    assert "whygpu fix --apply" in here.run("fix").stdout
    assert tree(here.home) == before
    best = here.check().finding("library-missing")["fixes"][0]
    assert (best["commands"], best["basis"]) == (report.plan["repairs"][0]["commands"], "simulated")
    assert best["apply"] == "whygpu fix --apply"


def test_keeping_links_does_not_mention_saved_files(here, stray_cuda):
    here.fix(*APPLY)
    done = here.run("fix", "--keep", stdin=b"y\n")
    assert "can no longer be undone" in done.stdout
    assert "saved files" not in done.stdout + done.stderr


def test_links_hold_with_nothing_activated_and_go_without_a_trace(here, stray_cuda):
    before = tree(here.home)
    assert not really_loads(stray_cuda, "libcusolver.so.10")
    report = here.fix(*APPLY)
    assert (report.verdict, report.json["basis"]) == ("ready", "confirmed")
    assert really_loads(stray_cuda, "libcusolver.so.10")
    assert (stray_cuda.lib / "libcudnn_cnn_infer.so.8").is_symlink()

    repaired = tree(here.home)
    assert not here.fix(*APPLY).json["changed"]
    assert tree(here.home) == repaired
    assert here.fix(*UNDO).json["changed"]
    assert tree(here.home) == before
    assert not here.fix(*UNDO).json["changed"]


def test_pasting_the_plan_does_the_same(here, stray_cuda):
    here.paste(here.fix().plan["repairs"][0]["commands"])
    assert here.check().alarms == []


@pytest.mark.parametrize(
    ("answer", "agrees"), [(b"y\n", True), (b"YES", True), (b"n\n", False), (b"\n", False), (b"", False)]
)
def test_it_asks_first(here, stray_cuda, answer, agrees):
    before = tree(here.home)
    done = here.run("fix", "--apply", stdin=answer)
    assert "link libcudart.so.11.0" in done.stderr
    assert (done.returncode, tree(here.home) != before) == (0 if agrees else 2, agrees)
    assert ("--yes" in done.stderr) == (answer == b"")


@pytest.mark.parametrize("run_path", ["$ORIGIN/", "$ORIGIN/../_solib/cuda/lib:$ORIGIN/../gone/../x"])
def test_a_venv_gets_links_in_a_folder_of_the_frameworks_run_path(server, run_path):
    server.install_driver("550.54.14", RTX_4090)
    venv = server.venv(python="3.9")
    software.tensorflow(venv.site, "2.10.1", run_path=run_path)
    software.cudnn(software.toolkit(server.home / "cuda-11.2", "11.2"), "8.1.1", "11.2")
    server.check()
    assert server.fix(*APPLY).actions == ["link"]
    assert server.check().library("libcublasLt.so.11")["via"] == "RUNPATH"


@pytest.mark.parametrize("damage", ["empty", "renamed", "dangling", "truncated"])
def test_a_bad_file_in_the_environment_is_set_aside_and_comes_back(here, stray_cuda, damage):
    software.cuda_libraries(stray_cuda.lib, "11.0")
    software.cudnn(stray_cuda.lib, "8.0.5", "11.0")
    file = stray_cuda.lib / "libcusolver.so.10"
    start = file.read_bytes()[:700]
    file.unlink()
    if damage == "dangling":
        file.symlink_to("nowhere")
    elif damage == "renamed":
        software.cuda_library("cusolver", "11.2").write(file)
    else:
        file.write_bytes(start if damage == "truncated" else b"")
    before = tree(here.home)
    assert here.fix(*APPLY).actions == ["set-aside", "link"]
    assert here.check().alarms == []
    assert len(list(stray_cuda.prefix.glob(".whygpu/*-libcusolver.so.10"))) == 1
    here.fix(*UNDO)
    assert tree(here.home) == before


def test_a_bad_file_outside_the_environment_is_outranked_and_not_touched(here, stray_cuda):
    software.cuda_library("cusolver", "11.2").write(here.home / "mine/libcusolver.so.10")
    here.add_to("LD_LIBRARY_PATH", here.home / "mine")
    before = tree(here.home / "mine")
    assert set(here.fix(*APPLY).actions) == {"link"}
    assert (here.check().alarms, tree(here.home / "mine")) == ([], before)


def test_a_link_that_would_bring_a_new_fault_is_not_offered(here, stray_cuda):
    Library("libcufft.so.10", calls=["undefined_anywhere"]).install(
        here.home / "cuda-11.0/lib64", "libcufft.so.10.3.99"
    )
    (repair,) = here.fix().plan["repairs"]
    assert (repair["basis"], repair["actions"][0]["action"]) == ("predicted", "install")
    assert "ln -s" not in here.check().commands("library-missing")


def test_a_library_that_needs_its_neighbour_brings_it_along(here, stray_cuda):
    helper = Library("libhelper.so.1", returns={"help": 0})
    helper.install(here.home / "cuda-11.0/lib64")
    Library("libcufft.so.10", [helper], calls=["help"]).install(
        here.home / "cuda-11.0/lib64", "libcufft.so.10.3.99"
    )
    assert here.fix(*APPLY).verdict == "ready"
    assert really_loads(stray_cuda, "libcufft.so.10")


def test_nothing_is_fetched_for_a_build_that_must_go(server):
    server.install_driver("470.82.01", A10)
    software.tensorflow(server.conda(python="3.7").site, "1.15.5")
    software.cudnn(software.toolkit(server.home / "cuda-10.0", "10.0"), "7.6.5", "10.0")
    report = server.fix()
    assert report.plan["repairs"] == []
    assert report.plan["left"][0]["id"] == "arch-too-new"


def test_an_environment_of_someone_else_gets_advice(here, stray_cuda):
    here.user_settings()
    subprocess.run(["chmod", "-R", "a-w", stray_cuda.prefix], check=True)
    before = tree(here.home)
    report = here.fix(*APPLY)
    assert (report.status, report.json["changed"], tree(here.home)) == (1, False, before)
    assert "cannot write to" in report.plan["remarks"][0]
    here.paste(report.plan["left"][0]["fixes"][0]["commands"])
    assert here.check().alarms == []


def test_the_systems_python_is_never_changed_even_if_it_could_be(server):
    server.install_driver("550.54.14", RTX_4090)
    software.tensorflow(server.system_python("3.8").site, "2.4.1")
    software.cudnn(software.toolkit(server.home / "cuda-11.0", "11.0"), "8.0.5", "11.0")
    subprocess.run(["chmod", "-R", "a+w", server.root / "usr"], check=True)
    before = tree(server.root)
    assert not server.fix(*APPLY).json["changed"]
    assert tree(server.root) == before


def test_the_users_own_site_packages_are_theirs_to_change(server):
    server.install_driver("550.54.14", RTX_4090)
    server.system_python("3.8")
    software.tensorflow(server.home / ".local/lib/python3.8/site-packages", "2.4.1")
    software.cudnn(software.toolkit(server.home / "cuda-11.0", "11.0"), "8.0.5", "11.0")
    server.check()
    assert server.fix(*APPLY).verdict == "ready"


def test_every_environment_at_once(here, stray_cuda):
    software.tensorflow(software.conda_environment(stray_cuda.prefix.with_name("other")).site, "2.4.1")
    before = tree(here.home)
    report = here.fix(*APPLY, "--all-envs")
    assert [it["basis"] for it in report.json["plans"]] == ["confirmed"] * 2
    here.fix(*UNDO, "--all-envs")
    assert tree(here.home) == before


def test_a_snapshot_is_planned_for_and_never_changed(server):
    server.install_driver("550.54.14", RTX_4090)
    software.tensorflow(server.conda().site, "2.4.1")
    software.cudnn(software.toolkit(server.home / "cuda-11.0", "11.0"), "8.0.5", "11.0")
    server.run("snapshot", "-o", "saved.json")
    assert server.fix("--snapshot", "saved.json").plan["repairs"] == server.fix().plan["repairs"]
    assert server.run("fix", "--snapshot", "saved.json", *APPLY).returncode == 2

    # As in a snapshot from before there were simulations.
    saved = json.loads((server.home / "saved.json").read_text())
    saved["files"]["bindings"] = {k: v for k, v in saved["files"]["bindings"].items() if "cuda-11.0" not in k}
    write(server.home / "saved.json", json.dumps(saved))
    assert server.fix("--snapshot", "saved.json").json["basis"] == "predicted"


SHELLS = {
    "bash": "set -u; . {0}/bin/activate; . {0}/bin/activate; env; echo @@@@; deactivate; env",
    "zsh": ". {0}/bin/activate; . {0}/bin/activate; env; echo @@@@; deactivate; env",
    "dash": ". {0}/bin/activate; env; echo @@@@; deactivate; env",
    "fish": "source {0}/bin/activate.fish; source {0}/bin/activate.fish; env; echo @@@@; deactivate; env",
}


def library_paths(server, shell, script):
    """LD_LIBRARY_PATH in each listing of variables that the script prints."""
    done = subprocess.run(
        [shell, "-c", script], env=server.variables, capture_output=True, text=True, check=True
    )
    assert done.stderr == ""
    listings = [
        dict(line.partition("=")[::2] for line in it.splitlines()) for it in done.stdout.split("@@@@")
    ]
    assert not any("WHYGPU" in name for name in listings[-1])
    return [it.get("LD_LIBRARY_PATH") for it in listings]


@pytest.mark.parametrize("shell", SHELLS)
def test_a_venvs_hook_acts_on_activation_and_is_undone_on_deactivation(here, hooked, shell):
    report = here.fix(*APPLY)
    assert (report.actions, report.json["basis"]) == (["hook"], "confirmed")
    assert "activate it" in report.plan["remarks"][0]
    assert here.run("fix", *APPLY).stdout.startswith("This shell would still fail")
    plain = here.variables["LD_LIBRARY_PATH"]
    active = f"{here.home}/my 'cuda' 11.2/lib64:{plain}"
    assert library_paths(here, shell, SHELLS[shell].format(hooked.prefix)) == [active, plain]
    assert here.check("--env", hooked.prefix).alarms == []


@pytest.mark.parametrize(("shell", "ending"), [("dash", "sh"), ("zsh", "sh"), ("fish", "fish")])
def test_a_conda_hook_takes_a_folder_off_the_path(here, shell, ending):
    here.install_driver("550.54.14", RTX_4090)
    conda = here.conda(python="3.11")
    software.torch(conda.site, "2.6.0+cu124", "12.4", "sm_86")
    software.nvidia_wheels(conda.site, "12.4", "9.1.0")
    other = here.home / "cu[d]nn *"
    software.cudnn(other, "9.8.0", "12.4")
    plain = here.variables["LD_LIBRARY_PATH"]
    here.variables["LD_LIBRARY_PATH"] = crowded = f"{other}:{plain}:{other}"
    assert here.fix(*APPLY).actions == ["hook"]
    source = "source" if shell == "fish" else "."
    on, off = (f"{source} {conda.prefix}/etc/conda/{it}.d/*.{ending}" for it in ["activate", "deactivate"])
    script = f"{on}; env; echo @@@@; {off}; env"
    assert library_paths(here, shell, script) == [plain, crowded]


def test_an_activate_script_that_is_a_link_is_not_edited(here, hooked):
    activate = hooked.prefix / "bin/activate"
    activate.symlink_to(activate.rename(here.home / "shared-activate"))
    assert not here.fix(*APPLY, "--offline").json["changed"]


def test_a_library_that_loads_from_another_cuda_is_connected_with_its_mates(server):
    server.install_driver("470.82.01", A10)
    software.tensorflow(server.venv(python="3.9").site, "2.10.1")
    server.ldconfig(software.toolkit(server.root / "usr/local/cuda-13.0", "13.0"))
    software.cudnn(software.toolkit(server.home / "cuda-11.2", "11.2"), "8.1.1", "11.2")
    server.fix(*APPLY)
    assert "/cuda-11.2/" in server.check().library("libcurand.so.10")["real_path"]


def test_links_into_another_environment_come_with_a_warning_and_an_alternative(server, tensorflow):
    software.tensorflow(server.conda("new").site, "2.4.1")
    text = server.run("fix").stdout
    assert "lasts only as long as /home/ann/miniconda3/envs/dfl does" in text
    assert "Alternative, by hand: add CUDA 11.0 to this environment" in text


def test_undo_keeps_what_the_user_has_changed_since(here, hooked):
    activate = hooked.prefix / "bin/activate"
    original = activate.read_text()
    here.fix(*APPLY)
    activate.write_text(activate.read_text() + "export MINE=1\n")
    write(hooked.prefix / "bin/whygpu-on.fish", "# mine now\n")
    (remark, _) = here.fix(*UNDO).json["remarks"]
    assert activate.read_text() == original + "export MINE=1\n"
    assert "whygpu-on.fish has been changed" in remark
    assert [it.name for it in hooked.prefix.rglob("*whygpu*")] == ["whygpu-on.fish"]


def test_undo_overwrites_no_file_that_has_taken_a_links_place(here, stray_cuda):
    file = write(stray_cuda.lib / "libcufft.so.10", "broken")
    here.fix(*APPLY)
    file.unlink()
    file.write_text("theirs")
    here.fix(*UNDO)
    assert (file.read_text(), file.with_name("set-aside-libcufft.so.10").read_text()) == ("theirs", "broken")


@pytest.mark.parametrize("how", ["-a", "-al"])
def test_undo_in_a_copy_leaves_the_original_alone(here, stray_cuda, how):
    here.fix(*APPLY)
    copy = here.home / "copy"
    subprocess.run(["cp", how, stray_cuda.prefix, copy], check=True)
    repaired = tree(stray_cuda.prefix)
    here.fix(*UNDO, "--env", copy)
    assert tree(stray_cuda.prefix) == repaired
    assert not list(copy.glob("lib/libcu*"))
