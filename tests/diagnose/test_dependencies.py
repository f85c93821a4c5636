"""Faults among Python packages. Where it can, a real Python judges whether the import fails."""

import subprocess

import pytest

from support.binaries import Library
from support.driver import A100, write
from support.packages import NUMPY_1, TAG, install, install_app, module, verdicts


@pytest.fixture
def venv(here):
    here.install_driver("550.54.14", A100)
    return here.real_venv()


@pytest.mark.parametrize(
    ("marker", "applies"),
    [
        ("python_version >= '3.8'", True),
        ('python_version<"3.8"', False),
        ("(sys_platform == 'win32' or platform_system == 'Linux') and platform_machine != 'arm64'", True),
        ("sys_platform == 'darwin' or os.name == 'nt'", False),
        ("'linux' in sys_platform", True),
        ("extra == 'plots'", False),
        ("(((", False),
    ],
)
def test_markers(server, torch, marker, applies):
    install(torch.site, "trainer==1.0", {"trainer/__init__.py": ""}, "torch", f"rich>=13; {marker}")
    assert server.check().ids() == ["dependency-missing"] * applies


def test_a_framework_without_a_package_that_another_imports(server, torch):
    write(torch.site / "torch-2.6.0.dist-info/METADATA", "Name: torch\nRequires-Dist: jinja2[i18n]\n")
    write(torch.site / "torch/__init__.py", "import jinja2\n")
    install(
        torch.site, "jinja2==3.1", {"jinja2/__init__.py": "import babel\n"}, "Babel>=2.7; extra == 'i18n'"
    )
    install(torch.site, "trainer==1.0", {"trainer/__init__.py": "import torch\n"}, "torch", "babel<3,>=2")
    report = server.check()
    assert (report.ids(), verdicts(report.json)) == (
        ["dependency-missing"],
        {"torch": "not-ready", "trainer": "not-ready"},
    )
    assert "torch > jinja2 > babel" in report.text("dependency-missing")
    assert report.commands("dependency-missing").endswith("install 'babel>=2.7,<3' torch==2.6.0")


def test_a_package_under_another_name_will_do(server, torch):
    install(torch.site, "opencv-python-headless==4.9", {"cv2/__init__.py": ""})
    install(torch.site, "detector==1.0", {"detector/__init__.py": "import cv2\n"}, "torch", "opencv-python")
    assert server.check().ids() == []


def test_a_broken_package_that_has_nothing_to_do_with_the_gpu(server, torch):
    install(torch.site, "awscli==1.0", {"awscli/__init__.py": "import botocore\n"}, "botocore")
    assert server.check().ids() == []


@pytest.mark.parametrize(
    ("numpy", "names", "alarms"),
    [
        ("2.1.0", NUMPY_1, ["dependency-mismatch"]),
        ("1.26.4", NUMPY_1, []),
        ("2.1.0", f"{NUMPY_1} numpy._core._multiarray_umath", []),
        ("2.1.0", "numpy.core.multiarray", []),
    ],
)
def test_a_module_that_was_compiled_for_numpy_1(server, torch, numpy, names, alarms):
    install(torch.site, f"numpy=={numpy}", {"numpy/__init__.py": ""})
    files = {
        "dtypes/__init__.py": "from ._ext import bfloat16\n",
        f"dtypes/_ext.{TAG}.so": module("_ext", text=names),
    }
    install(torch.site, "dtypes==0.2", files, "numpy>1.20")
    install(torch.site, "trainer==1.0", {"trainer/__init__.py": "import dtypes\n"}, "torch", "dtypes")
    report = server.check()
    assert report.ids() == report.ids("error") == alarms
    assert not alarms or report.commands(alarms[0]).endswith("'numpy<2,>1.20'")


@pytest.mark.parametrize(
    ("requirement", "wanted"), [("numpy==2.0.0", "numpy<2"), ("protobuf==4.21.0", "protobuf<3.21")]
)
def test_pairings_that_are_known_to_fail(server, tensorflow, requirement, wanted):
    install(tensorflow.site, requirement, {requirement.partition("=")[0] + "/__init__.py": ""})
    report = server.check()
    assert (report.ids("error"), wanted in report.commands("dependency-mismatch")) == (
        ["dependency-mismatch"],
        True,
    )
    server.variables["PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"] = "python"
    assert bool(server.check().ids()) == ("numpy" in wanted)


@pytest.mark.parametrize(
    ("version", "warnings"), [("3.8.0", ["dependency-mismatch"]), ("3.2.0", []), ("3.2.1", [])]
)
def test_a_triton_that_pytorch_cannot_compile_with(server, torch, version, warnings):
    write(torch.site / "torch-2.6.0.dist-info/METADATA", "Name: torch\nRequires-Dist: triton (==3.2.0)\n")
    install(
        torch.site,
        f"triton=={version}",
        {"triton/__init__.py": "", "triton/_C/libtriton.so": module("libtriton")},
    )
    report = server.check()
    assert (report.ids("error"), [it for it in report.alarms if it != "compiler-missing"]) == ([], warnings)


def test_a_wheel_that_brings_the_systems_old_libstdcxx_into_conda(server):
    server.install_driver("550.54.14", A100)
    conda = server.conda(python="3.11")
    old = Library("libstdc++.so.6", returns={"old": 0}, versions={"old": "CXXABI_1.3.9"})
    new = Library(
        "libstdc++.so.6",
        returns={"old": 0, "new": 0},
        versions={"old": "CXXABI_1.3.9", "new": "CXXABI_1.3.15"},
    )
    old.install(server.root / "usr/lib/x86_64-linux-gnu")
    new.install(conda.lib)
    module("_sqlite3", needs=[new], calls=["new"]).write(conda.site.parent / f"lib-dynload/_sqlite3.{TAG}.so")
    for run_path, alarms in [("rpath", []), ("runpath", ["cxx-runtime-too-old"])]:
        library = module("_ops", "sm_80", needs=[old], **{run_path: "$ORIGIN"})
        install(conda.site, "kernels==1.0", {"kernels/__init__.py": "", f"kernels/_ops.{TAG}.so": library})
        assert server.check().alarms == alarms
    assert "LD_PRELOAD=" in server.check().commands("cxx-runtime-too-old")


def test_verify_imports_each_package_and_names_what_check_cannot_see(here, venv):
    install_app(venv, "")
    report = here.report("verify")
    assert (report.verdict, [it["package"] for it in report.json["results"]]) == ("ready", ["app"])
    install_app(venv, "import importlib\nimportlib.import_module('abs' + 'ent')\n")
    assert here.check().verdict == "ready"
    report = here.report("verify")
    assert (report.verdict, "No module named 'absent'" in report.text("dependency-missing")) == (
        "not-ready",
        True,
    )


@pytest.mark.parametrize(("tags", "fails"), [(["38"], True), (["38", "311"], False)])
def test_a_module_for_another_python(server, torch, tags, fails):
    files = {f"fast/_fast.cpython-{it}-x86_64-linux-gnu.so": module("_fast", "sm_80") for it in tags}
    install(torch.site, "fast==1.0", {"fast/__init__.py": "from . import _fast\n", **files})
    report = server.check()
    assert report.ids() == report.ids("error") == ["library-unloadable"] * fails
    assert not fails or "another Python" in report.text("library-unloadable")


def test_the_fix_does_not_swap_a_framework_to_suit_a_package(server, torch):
    install(torch.site, "trainer==1.0", {"trainer/__init__.py": "import torch.newer\n"}, "torch>=2.9")
    assert server.check().commands("dependency-mismatch") == "whygpu advise 'torch>=2.9'"


def test_the_needs_of_a_package_that_has_to_be_replaced_are_left_alone(server, torch):
    install(torch.site, "hub==2.0", {"hub/__init__.py": "import http2\n"}, "http2")
    install(torch.site, "trainer==1.0", {"trainer/__init__.py": "import hub.old\n"}, "torch", "hub<1")
    assert server.check().ids() == ["dependency-mismatch"]


def test_a_local_project_is_reinstalled_from_its_source(server, torch):
    files = {"mine/__init__.py": "from . import _ops\n", f"mine/_ops.{TAG}.so": module("_ops", "sm_90")}
    write(install(torch.site, "mine==0.1", files) / "direct_url.json", '{"url": "file:///work/mine"}')
    assert server.check().commands("arch-too-old").endswith(" file:///work/mine")


def test_a_named_package_with_no_cuda_code_is_not_ready(server, torch):
    install(torch.site, "boost==4.0", {"boost/__init__.py": "", "boost/libboost.so": Library()})
    assert server.report("check", "--package", "boost").verdict == "unknown"


def test_addresses_in_requirements_stay_out_of_snapshots(server, torch):
    requires = ["a @ git+https://ann:hunter2@x/a", "b git+https://ann:hunter2@x/b", "git+https://a:hunter2@x"]
    install(torch.site, "trainer==1.0", {"trainer/__init__.py": ""}, "torch", "c===secret", *requires)
    assert "hunter2" not in server.run("snapshot").stdout
    assert "secret" not in server.run("snapshot", "--redact").stdout


@pytest.mark.parametrize(("start", "alarms"), [("import distutils", []), ("", ["dependency-missing"])])
def test_a_package_that_setuptools_brings_along(server, torch, start, alarms):
    write(torch.site / "torch/__init__.py", start + "\n")
    files = {"setuptools/__init__.py": "", "setuptools/_vendor/packaging/__init__.py": ""}
    install(torch.site, "setuptools==80.0", files)
    install(
        torch.site, "trainer==1.0", {"trainer/__init__.py": "import torch, packaging\n"}, "torch", "packaging"
    )
    assert server.check().alarms == alarms


def test_triton_needs_setuptools_without_saying_so(server, torch):
    write(torch.site / "torch-2.6.0.dist-info/METADATA", "Name: torch\nRequires-Dist: triton\n")
    files = {
        "triton/__init__.py": "from . import backends\n",
        "triton/backends/__init__.py": "",
        "triton/runtime/build.py": "import setuptools\n",
        "triton/_C/libtriton.so": module("libtriton"),
    }
    install(torch.site, "triton==3.2.0", files)
    assert (server.check().verdict, "dependency-missing" in server.check().ids("warning")) == ("ready", True)
    install(torch.site, "fused==1.0", {"fused/__init__.py": "import triton\n"}, "triton")
    report = server.check()
    assert report.ids("error") == ["dependency-missing"]
    assert " setuptools" in report.commands("dependency-missing")


@pytest.mark.parametrize(("oldest", "errors"), [("2.0", ["dependency-mismatch"]), ("1.23", [])])
def test_a_module_that_was_compiled_for_a_newer_numpy(server, torch, oldest, errors):
    install(torch.site, "numpy==1.26.4", {"numpy/__init__.py": ""})
    extension = module("_ext", text=f"compiled against NumPy C-API version 0x%x (NumPy {oldest}) but")
    files = {"dtypes/__init__.py": "from . import _ext\n", f"dtypes/_ext.{TAG}.so": extension}
    install(torch.site, "dtypes==0.7", files, "numpy>=2")
    install(torch.site, "trainer==1.0", {"trainer/__init__.py": "import dtypes\n"}, "torch", "dtypes")
    assert server.check().ids("error") == errors


def test_a_named_package_has_a_verdict_of_its_own(server, torch):
    install(torch.site, "trainer==1.0", {"trainer/__init__.py": ""}, "torch")
    assert "trainer 1.0 in " in server.run("check", "--package", "trainer").stdout


def test_a_framework_that_is_named_and_absent_is_chosen_for_the_machine(here, venv):
    report = here.report("check", "--package", "torch")
    assert report.commands("dependency-missing") == "whygpu advise torch"


def test_verify_names_a_failed_import_on_a_machine_with_no_gpu(here):
    install_app(here.real_venv(), "import importlib\nimportlib.import_module('abs' + 'ent')\n")
    assert "No module named 'absent'" in here.report("verify").text("dependency-missing")


@pytest.mark.parametrize(("own", "fails"), [("", True), ("def load(): pass", False)])
def test_a_script_that_hides_a_dependency(here, venv, own, fails):
    install(venv.site, "hub==1.0", {"hub/__init__.py": "def load(): pass\n"})
    install_app(venv, "from hub import load\n", "hub")
    write(here.home / "hub.py", own)
    done = subprocess.run([venv.python, "-Bc", "import app"], cwd=here.home, capture_output=True, check=False)
    report = here.check()
    assert (done.returncode, report.alarms) == (fails, ["package-shadowed"] * fails)
    if fails:
        here.paste([report.commands("package-shadowed"), "python -c 'import app'"])


def test_an_old_copy_on_pythonpath_is_not_installed_over(here, venv):
    install(venv.site, "hub==1.0", {"hub/__init__.py": "def load(): pass\n"})
    install(here.home / "old", "hub==0.9", {"hub/__init__.py": ""})
    install_app(venv, "from hub import load\n", "hub>=1")
    here.variables["PYTHONPATH"] = str(here.home / "old")
    assert here.check().commands("dependency-mismatch") == "unset PYTHONPATH"


def test_a_module_needs_no_metadata_to_be_imported(server, torch):
    write(
        torch.site / "torch-2.6.0.dist-info/METADATA", "Name: torch\nRequires-Dist: typing-extensions>=4.10\n"
    )
    assert server.check().commands("dependency-missing").endswith("'typing-extensions>=4.10' torch==2.6.0")
    write(torch.site / "typing_extensions.py")
    assert server.check().alarms == []


def test_pytorch_cannot_train_without_sympy(server, torch):
    write(torch.site / "torch-2.6.0.dist-info/METADATA", "Name: torch\nRequires-Dist: sympy==1.13.1\n")
    report = server.check()
    assert (report.ids("warning"), "torch.optim" in report.text("dependency-missing")) == (
        ["dependency-missing"],
        True,
    )
    install(torch.site, "trainer==1.0", {"trainer/__init__.py": "import sympy\n"}, "torch")
    assert server.check().ids("error") == ["dependency-missing"]
    install(torch.site, "sympy==1.14.0", {"sympy/__init__.py": ""})
    assert server.check().alarms == []


def test_verify_offers_to_upgrade_both_sides_of_a_mismatch(here, venv):
    install(venv.site, "hub==0.9", {"hub/__init__.py": ""})
    install_app(venv, "from hub import load\n", "hub")
    assert "--upgrade app hub" in here.report("verify").commands("dependency-mismatch")


def test_transformers_minds_the_version_of_tokenizers_but_not_its_absence(server, torch):
    install(torch.site, "transformers==4.57", {"transformers/__init__.py": ""}, "tokenizers>=0.22")
    assert server.check().alarms == []
    install(torch.site, "tokenizers==0.19", {"tokenizers/__init__.py": ""})
    assert server.check().ids("error") == ["dependency-mismatch"]
