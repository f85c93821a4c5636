"""Packages about which the files do not tell everything."""

import shutil

import pytest

from support import binaries, software
from support.binaries import Library
from support.driver import A100, write
from support.packages import install, module, verdicts
from support.software import cuda_library


def bitsandbytes(site, *cudas, chooser=""):
    libraries = {
        f"bitsandbytes/libbitsandbytes_cuda{it.replace('.', '')}.so": Library(
            needs=[cuda_library("cudart", it)], gpu_code=["sm_80"]
        )
        for it in cudas
    }
    files = {
        "bitsandbytes/__init__.py": "",
        "bitsandbytes/cextension.py": chooser,
        "bitsandbytes/libbitsandbytes_cpu.so": Library(),
    }
    install(site, "bitsandbytes==0.45.5", files | libraries, "torch")


def test_bitsandbytes_takes_the_library_for_pytorchs_cuda(server, torch):
    bitsandbytes(torch.site, "11.8", "12.1")
    report = server.check()
    assert (report.ids("error"), "libbitsandbytes_cuda124.so" in report.text("cpu-only-build")) == (
        ["cpu-only-build"],
        True,
    )
    bitsandbytes(torch.site, "11.8", "12.1", chooser="def _find_cuda_libs(): pass")
    assert server.check().ids() == []
    bitsandbytes(torch.site, "11.8", "12.4")
    assert server.check().ids() == []


def test_bitsandbytes_without_the_library_that_it_recorded(server, torch):
    bitsandbytes(torch.site, "12.4")
    (torch.site / "bitsandbytes/libbitsandbytes_cuda124.so").unlink()
    report = server.check()
    assert "which is not there" in report.text("library-missing")
    assert report.commands("library-missing").endswith("--no-deps bitsandbytes==0.45.5")


@pytest.mark.parametrize(("value", "cause"), [("118", "library-missing"), ("102", "cpu-only-build")])
def test_a_stale_bnb_cuda_version(server, torch, value, cause):
    bitsandbytes(torch.site, "11.8", "12.4")
    server.variables["BNB_CUDA_VERSION"] = value
    report = server.check()
    assert (report.ids(), report.commands(cause)) == ([cause], "unset BNB_CUDA_VERSION")


@pytest.mark.parametrize(
    ("back_end", "verdict"), [("cpu", "not-ready"), ("cuda", "ready"), ("vulkan", "unknown")]
)
def test_llama_cpp_needs_its_cuda_back_end(server, torch, back_end, verdict):
    library = Library(f"libggml-{back_end}.so", gpu_code=["sm_80"] * (back_end == "cuda"))
    files = {
        "llama_cpp/__init__.py": "",
        "llama_cpp/lib/libllama.so": Library(needs=[library], runpath="$ORIGIN"),
        f"llama_cpp/lib/{library.soname}": library,
    }
    install(torch.site, "llama_cpp_python==0.3.9", files)
    report = server.check()
    assert (report.verdict, verdicts(report.json)) == (
        verdict,
        {"torch": "ready", "llama-cpp-python": verdict},
    )
    assert verdict != "not-ready" or "CMAKE_ARGS=-DGGML_CUDA=on" in report.commands("cpu-only-build")


def test_tensorrt_and_its_separate_libraries(server):
    server.install_driver("550.54.14", A100)
    site = server.venv().site
    engine = Library("libnvinfer.so.10", gpu_code=["sm_80"])
    files = {
        "tensorrt_bindings/__init__.py": "import ctypes\nctypes.CDLL\nfrom .tensorrt import *\n",
        "tensorrt_bindings/tensorrt.so": module("tensorrt", needs=[engine]),
    }
    install(site, "tensorrt-cu12-bindings==10.9", files)
    install(
        site,
        "tensorrt-cu12==10.9",
        {"tensorrt/__init__.py": "import tensorrt_bindings\n"},
        "tensorrt_cu12_bindings",
        "tensorrt_cu12_libs==10.9",
    )
    report = server.check()
    assert "libnvinfer.so.10" in report.text("library-missing")
    assert "tensorrt-cu12-libs==10.9" in report.commands("library-missing")
    install(
        site,
        "tensorrt-cu12-libs==10.9",
        {"tensorrt_libs/__init__.py": "", "tensorrt_libs/libnvinfer.so.10": engine},
    )
    assert server.check().ids() == []


@pytest.fixture
def triton(server, torch):
    install(
        torch.site, "triton==3.2.0", {"triton/__init__.py": "", "triton/_C/libtriton.so": module("libtriton")}
    )
    server.add_to("PATH", binaries.tool(server.root / "opt/gcc/bin/gcc").parent)
    write(server.root / "opt/python-3.11/include/python3.11/Python.h")
    assert server.check().ids() == []
    return torch


@pytest.mark.parametrize(
    ("gone", "named"), [("opt/gcc", "a C compiler"), ("opt/python-3.11/include", "Python.h")]
)
def test_triton_compiles_as_it_runs(server, triton, gone, named):
    shutil.rmtree(server.root / gone)
    report = server.check()
    assert (report.verdict, report.ids("warning"), named in report.text("compiler-missing")) == (
        "ready",
        ["compiler-missing"],
        True,
    )
    install(triton.site, "vllm==0.36.0", {"vllm/__init__.py": "", "vllm/_C.abi3.so": module("_C", "sm_80")})
    assert server.check().ids("error") == ["compiler-missing"]


def test_cc_names_a_compiler_that_is_gone(server, triton):
    server.variables["CC"] = "/opt/old/gcc"
    assert server.check().commands("compiler-missing") == "unset CC"


def test_deepspeed_needs_nvcc_to_be_imported(server, torch):
    install(torch.site, "deepspeed==0.15.4", {"deepspeed/__init__.py": ""}, "torch")
    assert server.check().finding("compiler-missing")["effect"] == "import-fails"
    server.install_toolkit("12.4")
    assert server.check().alarms == []


def paddle(site, cuda="11.8", cudnn="8.6.0", wheels="OFF"):
    engine = Library("libphi.so", runpath="$ORIGIN", gpu_code=["sm_70 sm_80"] * (cuda != "False"))
    settings = {
        "full_version": "2.6.2",
        "cuda_version": cuda,
        "cudnn_version": cudnn,
        "with_pip_cuda_libraries": wheels,
    }
    version = "".join(f"{name} = '{value}'\n" for name, value in settings.items())
    files = {
        "paddle/__init__.py": "",
        "paddle/version/__init__.py": version,
        "paddle/libs/libphi.so": engine,
        "paddle/base/libpaddle.so": module("libpaddle", needs=[engine], runpath="$ORIGIN/../libs"),
    }
    install(site, "paddlepaddle==2.6.2" if cuda == "False" else "paddlepaddle-gpu==2.6.2", files)


@pytest.fixture
def conda(server):
    server.install_driver("550.54.14", A100)
    return server.conda(python="3.11")


def test_paddle_opens_names_with_no_version(server, conda):
    paddle(conda.site)
    report = server.check()
    assert (report.finding("library-missing")["libraries"], verdicts(report.json)) == (
        ["libcublas.so", "libcudnn.so"],
        {"paddlepaddle-gpu": "not-ready"},
    )
    assert "cudatoolkit=11.8 'cudnn>=8.0,<9'" in report.commands("library-missing")

    toolkit = software.toolkit(server.home / "cuda-11.8", "11.8")
    software.cudnn(toolkit, "8.9.7", "11.8")
    for name in ["libcublas.so.11", "libcudnn.so.8"]:
        (toolkit / name.rpartition(".")[0]).symlink_to(name)
    assert server.check().finding("library-missing")["fixes"][0]["basis"] == "simulated"


def test_paddle_with_nvidias_wheels(server, conda):
    paddle(conda.site, "12.4", "9.1.0", wheels="ON")
    software.nvidia_wheels(conda.site, "12.4", "9.1.0")
    assert server.check().ids() == []


def test_paddle_for_the_cpu(server, conda):
    paddle(conda.site, "False", "False")
    assert "paddlepaddle-gpu==2.6.2" in server.check().commands("cpu-only-build")


def test_the_framework_is_not_swapped_under_a_package_that_needs_the_newer_driver_too(server, torch):
    server.install_driver("470.82.01", A100)
    assert server.check().finding("driver-too-old")["fixes"][0]["apply"]
    library = module("_C", "sm_80", cuda="12.4", needs=[Library("libtorch.so")])
    install(torch.site, "engine==1.0", {"engine/__init__.py": "", "engine/_C.abi3.so": library}, "torch")
    report = server.check()
    assert "engine 1.0 is built for CUDA 12" in report.text("driver-too-old")
    assert not any(it["apply"] for it in report.finding("driver-too-old")["fixes"])
