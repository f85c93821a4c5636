"""Which versions go together here?"""

import subprocess

import pytest

from support import software
from support.driver import K20M, RTX_4090, V100, write


def advise(server, request, gpu="A10", driver="535"):
    machine = ["--gpu", gpu, "--driver", driver] if gpu else []
    report = server.report("advise", *request.split(), *machine)
    for candidate in report.json["candidates"] + report.json["alternatives"]:
        assert candidate["commands"] == candidate["installers"][candidate["installer"]]
        subprocess.run(["bash", "-n", "-c", "\n".join(candidate["commands"])], check=True)
    assert all(it["fixes"] for it in report.json["findings"])
    return report


def builds(report, kind="candidates"):
    return [(it["framework"], it["version"], it["cuda"]) for it in report.json[kind]]


@pytest.mark.parametrize(
    ("request_", "gpu", "driver", "best"),
    [
        ("tensorflow==1.11", "2080ti", "440.33", ("tensorflow", "1.11.0", "9.0")),
        ("tensorflow", "2080ti", "410.48", ("tensorflow", "2.0.4", "10.0")),
        ("tensorflow", "K80", "470", ("tensorflow", "2.14.1", "11.8")),
        ("tensorflow", "GTX 980", "580", ("tensorflow", "2.16.2", "12.3")),
        ("tensorflow<2", "V100", "535", ("tensorflow", "1.15.5", "10.0")),
        ("python=3.8 tensorflow", "A10", "535", ("tensorflow", "2.13.1", "11.8")),
        ("tensorflow cuda=11.2", "A10", "535", ("tensorflow", "2.11.1", "11.2")),
        ("torch>=2.4", "A10", "470", ("torch", "2.7.1", "11.8")),
        ("torch", "A10", "535", ("torch", "2.14.1", "12.6")),
        ("torch", "V100", "580", ("torch", "2.14.1", "12.6")),
        ("torch", "RTX 5090", "570", ("torch", "2.11.0", "12.8")),
        ("torch", "H100", "580", ("torch", "2.16.0", "13.2")),
        ("torch", "H100,V100", "580", ("torch", "2.14.1", "12.6")),
        ("torch", "K40", "470", ("torch", "1.2.0", "10.0")),
        ("torch==1.12", "RTX 3090", "470", ("torch", "1.12.0", "11.3")),
        ("torchvision==0.15.2", "A10", "535", ("torch", "2.0.1", "11.7")),
        ("jax", "V100", "580", ("jax", "0.12.1", "12.9")),
        ("jax", "H100", "580", ("jax", "0.12.1", "13.0")),
    ],
)
def test_the_best_build_for_a_machine(server, request_, gpu, driver, best):
    report = advise(server, request_, gpu, driver)
    assert (builds(report)[0], report.ids(), report.json["alternatives"]) == (best, [], [])


@pytest.mark.parametrize(
    ("request_", "version"),
    [
        ("tensorflow==2.4", "2.4.0"),
        ("tensorflow==2.4.*", "2.4.4"),
        ("tensorflow=2.4", "2.4.4"),
        ("TensorFlow 2.4", "2.4.4"),
        ("tensorflow-gpu == 2.4.1", "2.4.1"),
        ("tensorflow==2.15", "2.15.1"),
        ("tensorflow==2.16", "2.16.2"),
        ("tf~=2.4.1", "2.4.4"),
        ("tensorflow[and-cuda]>=2.4,<2.6", "2.5.3"),
        ("tensorflow<=2.5 !=2.5", "2.4.4"),
        ("tensorflow>2.4 <2.5", "2.4.4"),
        ("torch!=2", "1.13.1"),
        ("pytorch==2.1.0+cu118", "2.1.0"),
        ("torch,python=3.7.16", "1.13.1"),
    ],
)
def test_requests_as_people_write_them(server, request_, version):
    assert builds(advise(server, request_))[0][1] == version


@pytest.mark.parametrize(
    "request_", ["caffe", "torch=>2", "torch==two", "torch==2.1+cpu", "==2", "torch " * 500]
)
def test_a_request_that_cannot_be_read(server, request_):
    done = server.run("advise", request_)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


@pytest.mark.parametrize(
    ("request_", "gpu", "driver", "cause", "says", "nearest"),
    [
        ("tensorflow==1.15", "A10", "535", "arch-too-new", "8.6 needs CUDA 11.0", "2.4.4"),
        ("tensorflow", "RTX 5090", "580", "arch-too-new", "is 12.0", "2.22.1"),
        ("torch==2.4", "RTX 5090", "580", "arch-too-new", "5.0 to 9.0", "2.7.1"),
        ("torch>=2.15", "V100", "580", "arch-too-old", "is 7.0", "2.14.1"),
        ("tensorflow==1.14", "2080ti", "384.130", "driver-too-old", "needs driver 410.48", "1.12.3"),
        ("python=3.12 tensorflow==2.10", "A10", "535", "python-mismatch", "3.7, 3.8, 3.9, 3.10", "2.10.0"),
        ("tensorflow==2.4 cuda=11.2", "A10", "535", "toolkit-mismatch", "for CUDA 11.0", "2.4.0"),
        ("torch==2.6 torchvision==0.15", "A10", "535", "toolkit-mismatch", "torchvision 0.21", "2.6.0"),
        ("torch==2.6 tensorflow==2.18", "A10", "535", "package-conflict", "pins NVIDIA's wheels", "2.6.0"),
    ],
)
def test_when_nothing_fits_the_constraint_is_named(server, request_, gpu, driver, cause, says, nearest):
    report = advise(server, request_, gpu, driver)
    assert (report.status, report.ids(), report.json["candidates"]) == (1, [cause], [])
    assert says in report.text(cause)
    assert builds(report, "alternatives")[0][1] == nearest


@pytest.mark.parametrize(
    ("request_", "gpu"),
    [("torch==2.30", "H100"), ("torch>2.16", "H100"), ("torch", "sm_150"), ("jax==0.4.25", "H100")],
)
def test_what_is_beyond_the_tables_is_unknown(server, request_, gpu):
    report = advise(server, request_, gpu, "620")
    assert (report.status, report.ids(), report.json["candidates"]) == (0, ["undetermined"], [])


@pytest.mark.parametrize(
    ("gpu", "driver", "cause"), [("V100", "610", "driver-too-new"), ("RTX 5090", "535", "driver-too-old")]
)
def test_a_driver_and_a_gpu_that_do_not_go_together(server, gpu, driver, cause):
    assert advise(server, "torch", gpu, driver).ids("error") == [cause]


def test_with_no_gpu_in_sight_it_says_what_was_not_weighed(server):
    report = advise(server, "", gpu="")
    assert (report.ids(), [it[0] for it in builds(report)]) == (
        ["undetermined"],
        ["torch", "tensorflow", "jax"],
    )


def test_a_driver_that_announces_a_cuda_which_has_dropped_the_gpu(server):
    server.install_driver("580.65.06", V100)
    report = advise(server, "torch", gpu="")
    assert "supports CUDA 13.0, but that CUDA has no code" in report.json["remarks"][1]
    assert report.json["candidates"][0]["commands"][-1].endswith("https://download.pytorch.org/whl/cu126")
    for request in ["tensorflow", "jax"]:
        assert (
            "'nvidia-cudnn-cu12<9.11'"
            in advise(server, request, gpu="").json["candidates"][0]["commands"][-1]
        )


def test_every_gpu_of_a_mixed_machine_is_served(server):
    server.install_driver("580.65.06", RTX_4090, V100)
    assert builds(advise(server, "torch", gpu=""))[0] == ("torch", "2.14.1", "12.6")


def test_an_old_glibc(server):
    for loader in server.root.rglob("ld-linux-x86-64.so.2"):
        loader.write_bytes(loader.read_bytes().replace(b"release version 2.3", b"release version 2.1"))
    assert server.check().json["glibc"] < "2.2"
    row = 'versions = "2.6.0", pythons = "3.12", glibc = "2.9", pypi = "cu124", cudnn = "9.1"'
    write(server.home / "t.toml", f'torch = [{{ {row}, source = "test", checked = "2026-12-25" }}]')
    server.variables["WHYGPU_TABLES"] = str(server.home / "t.toml")
    report = advise(server, "torch>=2.7")
    assert (report.ids(), builds(report, "alternatives")[0][1]) == (["cxx-runtime-too-old"], "2.6.0")


def test_two_frameworks_share_one_python_and_one_cuda(server):
    torch, jax = advise(server, "torch jax").json["candidates"][:2]
    assert (torch["with"], jax["with"]) == ({"jax": "0.12.1"}, {"torch": "2.14.1"})
    assert (torch["rank"], torch["python"], torch["commands"]) == (
        jax["rank"],
        jax["python"],
        jax["commands"],
    )
    assert torch["cuda"] == jax["cuda"] == "12.6"
    assert torch["commands"][-1].endswith("'jax[cuda12]==0.12.1'")


def test_old_tensorflow_gets_its_ceilings_and_its_cuda(server):
    commands = advise(server, "tensorflow==2.3.*", "V100").json["candidates"][0]["installers"]["conda"]
    assert commands[0].endswith("python=3.8 pip cudatoolkit=10.1 'cudnn>=7.6,<8'")
    assert commands[1].endswith("tensorflow==2.3.4 'protobuf<3.21' 'numpy<1.19' 'h5py<3'")


def test_kepler_gets_a_cudnn_that_has_code_for_it(server):
    conda = advise(server, "tensorflow", "K80", "470").json["candidates"][0]["installers"]["conda"]
    assert conda[1].endswith("'nvidia-cudnn-cu11>=8.7,<8.8'")
    conda = advise(server, "tensorflow==2.10", "K80", "470").json["candidates"][0]["installers"]["conda"]
    assert conda[0].endswith("'cudnn>=8.1,<8.8'")


def test_companions_match_and_torchaudio_stopped_at_2_11(server):
    best = advise(server, "torch==2.13 torchvision torchaudio", driver="580").json["candidates"][0]
    assert best["with"] == {"torchvision": "0.28", "torchaudio": "2.11"}


def test_the_current_python_is_kept_where_it_can_be_and_no_folder_is_overwritten(server):
    server.venv("torch-2.8", python="3.9")
    report = advise(server, "torch")
    (own,) = (it for it in report.json["candidates"] if it["python"] == "3.9")
    assert (own["version"], own["installer"]) == ("2.8.0", "pip")
    assert own["commands"][0].endswith("-m venv /home/ann/torch-2.8-2")


@pytest.fixture
def old_lab(server):
    server.install_driver("384.130", K20M)
    software.cudnn(server.install_toolkit("8.0"), "5.0.5", "8.0")
    server.system_python("2.7")


def test_which_tensorflow_fits_cuda_8_and_cudnn_5_0(server, old_lab):
    listing = server.report("use").json
    assert ([it["version"] for it in listing["toolkits"]], [it["version"] for it in listing["cudnn"]]) == (
        ["8.0.99"],
        ["5.0.5"],
    )
    report = advise(server, "tensorflow", gpu="")
    assert builds(report)[0] == ("tensorflow", "1.12.3", "9.0")
    assert "The driver supports CUDA 9.0" in report.json["candidates"][0]["notes"][0]
    (fitting,) = (it for it in report.json["candidates"] if it["cuda"] == "8.0")
    assert fitting["version"] == "1.2.1"
    assert "fits the CUDA 8.0 libraries in /usr/local/cuda-8.0" in fitting["notes"][0]
    assert "needs cuDNN 5.1" in fitting["notes"][1]


def test_a_snapshot_stands_for_its_machine(server, old_lab, here):
    write(here.home / "lab.json", server.run("snapshot").stdout)
    assert builds(here.report("advise", "tensorflow", "--machine", "lab.json")) == builds(
        advise(server, "tensorflow", gpu="")
    )


def test_a_release_that_the_tables_lack_is_unknown(server):
    report = advise(server, "tensorflow==1.16", "V100", "535")
    assert (report.status, "from 1.0.0" in report.text("undetermined")) == (0, True)


@pytest.mark.parametrize(("version", "is_added"), [("2.6.0", True), ("2.7.0", False)])
def test_uv_is_told_about_the_setuptools_that_old_tritons_import(server, version, is_added):
    assert (
        "setuptools" in str(advise(server, f"torch=={version}", "A10", "570").json["candidates"][0])
    ) == is_added
