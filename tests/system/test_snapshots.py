import json
import re
import shutil
from pathlib import Path

import pytest

from support import PROJECT, software
from support.driver import RTX_4090, V100, gpu_uuid, write

RECORDED = Path(__file__).parent / "snapshots"


def save(server, *options):
    file = server.home / "saved.json"
    done = server.run("snapshot", "-o", file, *options)
    assert (done.returncode, done.stdout) == (0, "")
    return file


def without_remarks(report):
    """Commands that run whygpu again name their target, which is all that may differ."""
    return re.sub(r" --(root|snapshot|env) [^\"]*", "", json.dumps(report.json | {"remarks": []}))


@pytest.mark.parametrize(
    "options", [(), ("--profiling",), ("--compile",), ("--gpu", "K80", "--driver", "470")]
)
def test_a_snapshot_gives_the_live_answer_after_the_machine_is_gone(server, tensorflow, options):
    for file in tensorflow.lib.glob("libcusolver*"):
        file.unlink()
    server.install_toolkit("11.2")
    software.toolkit(server.home / "cuda-11.0", "11.0")
    live, file = server.check(*options), save(server)
    shutil.rmtree(server.root / "usr")
    shutil.rmtree(server.home / "miniconda3")
    assert without_remarks(server.check("--snapshot", file, *options)) == without_remarks(live)


def test_what_was_never_recorded_is_unknown_not_absent(server, tensorflow):
    file = save(server)
    snapshot = json.loads(file.read_text())
    snapshot["files"]["nodes"] = [it for it in snapshot["files"]["nodes"] if "libcufft" not in it[0]]
    file.write_text(json.dumps(snapshot))
    report = server.check("--snapshot", file)
    assert (report.verdict, report.alarms) == ("unknown", [])
    assert report.library("libcufft.so.10")["status"] == "unknown"


def test_only_allowed_variables_and_needed_lines_are_kept(server, tensorflow):
    server.variables["HF_TOKEN"] = "secret-1"
    write(tensorflow.prefix / "etc/conda/activate.d/a.sh", "export WANDB_API_KEY=secret-2\n")
    write(tensorflow.site / "a.pth", "import os; os.environ['KEY'] = 'secret-3'\n# secret-6\n")
    write(server.home / ".condarc", "channels:\n  - https://example.invalid/t/secret-4/main  # - /old\n")
    write(server.home / "secret-5/notes.txt")
    text = save(server, "--env", "dfl").read_text()
    assert "secret" not in text
    assert json.loads(text)["whygpu_snapshot"] == 1


def test_redaction_hides_names_and_keeps_the_diagnosis(server, tensorflow):
    server.install_driver("550.54.14", V100, RTX_4090)
    software.toolkit(server.root / "data/ann_cuda", "11.0")
    server.variables |= {
        "LD_LIBRARY_PATH": "/home/bob/lib:/data/ann_cuda/lib64",
        "CUDA_VISIBLE_DEVICES": gpu_uuid(1)[:12],
    }
    file = save(server, "--redact")
    text = file.read_text()
    for private in ["/ann", "bob", gpu_uuid(0)[4:12], gpu_uuid(1)[4:12]]:
        assert private not in text
    report = server.check("--snapshot", file)
    assert (report.verdict, report.ids()) == ("ready", [])
    assert report.json["environment"]["prefix"].startswith("/home/user/miniconda3/envs/name")
    assert [it["cuda_index"] for it in report.json["gpus"]] == [None, 0]


def test_another_machine_can_be_taken_from_its_snapshot(make_server, server, torch):
    other = make_server()
    other.install_driver("470.82.01", V100)
    file = shutil.copy(save(other), server.home)
    report = server.check("--machine", file)
    assert report.alarms == ["driver-too-old"]
    assert report.json["gpus"][0]["name"] == V100.name


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_snapshot_saved_through_windows(server, tensorflow, encoding):
    file = save(server)
    file.write_bytes(file.read_text().replace("\n", "\r\n").encode(encoding))
    assert server.check("--snapshot", file).verdict == "ready"


def test_a_snapshot_copied_out_of_markdown(server, tensorflow):
    file = save(server)
    file.write_text(f"```json\n{file.read_text()}```\n")
    assert server.check("--snapshot", file).verdict == "ready"


def test_a_failed_write_keeps_the_old_file(server, tensorflow):
    old = write(server.home / "locked/old.json", "precious")
    old.parent.chmod(0o555)
    done = server.run("snapshot", "-o", old)
    assert (done.returncode, old.read_text()) == (2, "precious")
    assert "Permission denied" in done.stderr


@pytest.mark.parametrize(
    ("name", "severity", "alarms", "library", "version"),
    [
        ("tensorflow-1.14-false-links", "error", ["library-wrong-version"], "libcudnn.so.7", "7.6.5"),
        (
            "tensorflow-2.4-renamed-cusolver",
            "warning",
            ["library-wrong-version"],
            "libcudart.so.11.0",
            "11.1.74",
        ),
        ("torch-2.6-cudnn-for-cuda-13", "warning", ["library-wrong-version"], "libcublas.so.12", "12.4.5.8"),
        ("torch-2.6-healthy", "warning", [], "libcudnn.so.9", "9.1.0"),
    ],
)
def test_snapshots_of_real_frameworks(server, name, severity, alarms, library, version):
    """Recorded by ./dev oracle, in format 1. They must open in every later release."""
    report = server.check("--snapshot", shutil.copy(RECORDED / f"{name}.json", server.home))
    assert report.alarms == report.ids(severity) == alarms
    assert [it["verdict"] for it in report.json["packages"]] == [
        "not-ready" if severity == "error" else "unknown"
    ]
    assert report.library(library)["version"] == version


def test_the_demo_goes_through_the_real_checks(server):
    done = server.run("demo", "--json")
    assert done.returncode == 1
    (finding,) = json.loads(done.stdout)["findings"]
    assert (finding["id"], finding["libraries"]) == ("library-missing", ["libcusolver.so.10"])


def test_the_manual_lists_exactly_the_variables_that_are_captured():
    source = (PROJECT / "src/system/snapshot/launch.cpp").read_text()
    manual = (PROJECT / "docs/snapshots.md").read_text()
    for array, item in [("allowed", "Only these variables:"), ("allowed_without_value", "Whether")]:
        captured = re.findall(r'"(\w+)"', source.partition(f"auto {array} =")[2].partition(";")[0])
        listed = re.findall(r"`(\w+)`", manual.partition(f"\n- {item}")[2].partition(".\n")[0])
        assert listed == captured != []
