"""Faults among Python packages. Where it can, a real Python judges whether the import fails."""

import subprocess

import pytest

from support.binaries import Library
from support.driver import A100, write
from support.packages import TAG, install, module, verdicts

NUMPY_1 = "numpy.core._multiarray_umath"


@pytest.fixture
def venv(here):
    here.install_driver("550.54.14", A100)
    return here.real_venv()


def install_app(venv, source, *requires, **more):
    files = {"app/__init__.py": source, "app/libapp.so": Library(gpu_code=["sm_80"])}
    install(venv.site, "app==1.0", files | {f"app/{name}.py": it for name, it in more.items()}, *requires)


def assert_agrees_with_python(here, venv, cause, fails):
    assert (
        subprocess.run([venv.python, "-Bc", "import app"], capture_output=True, check=False).returncode
        == fails
    )
    report = here.check()
    assert (report.alarms, report.ids("error")) == ([cause] * fails, [cause] * fails)


@pytest.mark.parametrize(
    ("source", "fails"),
    [
        ("import yaml", True),
        ("import os, yaml.error as errors", True),
        ("from yaml import (load,\n    dump)", True),
        ("from . import config", True),
        ("from .config import *", True),
        ("import os; from app.config import yaml", True),
        ("try:\n    import yaml\nexcept ImportError as error:\n    raise RuntimeError from error", True),
        ("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    pass\nelse:\n    import yaml", True),
        ("def start():\n    import yaml\nresult = start()", True),
        ("class Config:\n    import yaml", True),
        ("def is_app_available(): return True\nif is_app_available():\n    import yaml", True),
        ("try:\n    import yaml\nexcept ImportError:\n    yaml = None", False),
        ("try:\n    from . import config\nexcept Exception:\n    pass", False),
        ("try: import yaml\nexcept ImportError: pass", False),
        ("try: import os; import yaml\nexcept ImportError: pass", False),
        ("for it in []: print(it); import yaml", False),
        ("from contextlib import suppress as attempt\nwith attempt(ImportError):\n    import yaml", False),
        ("def rows():\n    import yaml\n    yield 1\nlater = rows()", False),
        ("import warnings\nwith warnings.catch_warnings():\n    import yaml", True),
        ("import contextlib\nwith contextlib.suppress(ImportError):\n\timport yaml", False),
        ("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import yaml", False),
        ("import sys\nif sys.platform == 'win32':\n    import yaml", False),
        ("import sys\nif sys.platform.startswith('linux'):\n    import yaml", True),
        ("import os\nif os.name == 'nt':\n    pass\nelif not False:\n    import yaml", True),
        ("import sys\nif sys.version_info >= (3, 8):\n    pass\nelse:\n    import yaml", False),
        ("import sys\nif sys.version_info[:2] >= (3, 8) and sys.platform != 'or':\n    import yaml", True),
        ("import sys\nif sys.argv:\n    pass\nelif True:\n    import yaml", False),
        ("import sys\nif sys.argv[1:] and True:\n    import yaml", False),
        ("import sys\nif True if not sys.argv else False:\n    import yaml", False),
        ("import os\nWINDOWS = os.name == 'nt'\nif not WINDOWS:\n    import yaml", True),
        ("import os\nON = True\nif os.name == 'nt':\n    ON = False\nif ON:\n    import yaml", True),
        ("import os\nON = True\nif os.sep:\n    ON = False\nif ON:\n    import yaml", False),
        ("import os\nON = True\nif os.sep: ON = False\nif ON:\n    import yaml", False),
        ("ON = True\ndef off():\n    global ON\n    ON = False\noff()\nif ON:\n    import yaml", False),
        ("ON = True\ndef start():\n    if ON:\n        import yaml\nON = False\nstart()", False),
        ("import os\nif not os.environ.get('PATH'):\n    import yaml", False),
        (
            "try:\n    import json\nexcept ImportError:\n    json = None\nif json is None:\n    import yaml",
            False,
        ),
        (
            "try:\n    import absent\nexcept ImportError:\n    absent = None\nif absent:\n    import yaml",
            False,
        ),
        ("class Client:\n    async def get(self):\n        return 1\nimport yaml", True),
        ("import importlib\nparser = importlib.import_module('yaml')", True),
        ("import importlib\nparser = lambda: importlib.import_module('yaml')", False),
        ("import importlib\nparser = 1 if importlib else importlib.import_module('yaml')", False),
        ("import sys\nif sys.platform == 'linux': import yaml", True),
        ("try:\n from . import config\nexcept ImportError:\n config = None\nif config:\n import yaml", False),
        ("import importlib, sys\nif sys.platform == 'win32': importlib.import_module('yaml')", False),
        ("import importlib\nwhile False: importlib.import_module('yaml')", False),
        ("import importlib\nparser = 'a' or importlib.import_module('yaml')", False),
        ("import importlib\nassert True, importlib.import_module('yaml')", False),
        ("ON = True\ntry: import absent\nexcept ImportError: ON = False\nif ON: import yaml", False),
        ("ON = True\nOFF = ON = False\nif ON: import yaml", False),
        ("ON = True\nif (ON := False): pass\nif ON: import yaml", False),
        ("ON = True\nglobals()['ON'] = False\nif ON: import yaml", False),
        ("def probe():\n global OK\n OK = True\nOK = False\nprobe()\nif not OK: import yaml", False),
        ("import os\nLINUX = os.path.exists('/absent')\nif LINUX: import yaml", False),
        ("def start():\n try: import absent\n except ImportError: return\n import yaml\nstart()", False),
        ("def start(): import yaml\ndef start(): pass\nstart()", False),
        ("try: __A_SETUP__\nexcept NameError: __A_SETUP__ = False\nif not __A_SETUP__: import yaml", True),
        ("def is_yaml_available(): return False\nif is_yaml_available():\n    import yaml", False),
        ("def load():\n    import yaml", False),
        ("def load():\n    import yaml\nlater = lambda: load()", False),
        ("def start():\n    if True:\n        return\n    import yaml\nstart()", False),
        ("def is_absent_available(): return False\nif is_absent_available():\n    import yaml", False),
        ('"""\nimport yaml\n"""\n# import yaml', False),
    ],
)
def test_a_missing_package_is_an_error_only_if_it_is_imported(here, venv, source, fails):
    install_app(venv, source + "\n", "PyYAML>=6", config="import yaml\n")
    assert_agrees_with_python(here, venv, "dependency-missing", fails)


@pytest.mark.parametrize(
    ("source", "old", "fails"),
    [
        ("from hub import download", "def cached_download(): pass", True),
        ("from hub import download", "'Nothing to download.'  # download", True),
        ("import hub.errors", "", True),
        ("import hub\nclass Client(hub.Api): pass", "", True),
        ("from hub import download", "from .files import *", False),
        ("from hub import upload", "from .files import *", True),
        ("from hub import files", "", False),
        ("from hub import download", "def __getattr__(name): return 1", False),
        ("import hub\nhub.extra = 1\nprint(hub.extra)", "", False),
        ("import hub\nname = hub.new if hasattr(hub, 'new') else None", "", False),
        ("from __future__ import annotations\nimport hub\ndef get(api: hub.Api): pass", "", False),
        ("from __future__ import annotations\nimport hub\ndef get() -> list[hub.Api]: pass", "", False),
        ("from __future__ import annotations\nimport hub\nsize: hub.conint(1) = 1", "", False),
        ("from __future__ import annotations\nimport hub\nsize: dict(a=hub.Size) = 1", "", False),
        ("from __future__ import annotations\nimport hub\nsize: int = (1, hub.SIZE)", "", True),
        (
            "from __future__ import annotations\nimport hub\ndef get(a=1, b: hub.B = 2) -> hub.C: pass",
            "",
            False,
        ),
        ("from __future__ import annotations\nimport hub\ndef get(api: int = hub.Api()): pass", "", True),
    ],
)
def test_another_version_is_an_error_only_if_it_lacks_what_is_imported(here, venv, source, old, fails):
    install(venv.site, "hub==0.9", {"hub/__init__.py": old + "\n", "hub/files.py": "def download(): pass\n"})
    install_app(venv, source + "\n", "hub>=1.0")
    assert_agrees_with_python(here, venv, "dependency-mismatch", fails)
    assert here.check().ids() == ["dependency-mismatch"]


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


@pytest.mark.parametrize(
    ("source", "size", "severity"),
    [
        ("from . import _fast", 0, "error"),
        ("try:\n from . import _fast\nexcept ImportError:\n pass", 0, "warning"),
        ("try:\n from . import _fast\nexcept ImportError:\n pass", 5000, "error"),
        ("try:\n from . import _fast\nexcept ImportError:\n pass", 1500, "error"),
    ],
)
def test_a_damaged_module_of_a_dependency(here, venv, source, size, severity):
    install(
        venv.site, "parser==1.0", {"fast/__init__.py": source + "\n", "fast/_fast.abi3.so": module("_fast")}
    )
    install_app(venv, "import fast\n", "parser")
    file = venv.site / "fast/_fast.abi3.so"
    file.write_bytes(file.read_bytes()[:size])
    assert (
        subprocess.run([venv.python, "-Bc", "import app"], capture_output=True, check=False).returncode != 0
    ) == (severity == "error")
    assert here.check().ids(severity) == ["library-unloadable"]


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


@pytest.mark.parametrize("file", ["helper.py", "helper/__init__.py"])
def test_a_module_that_was_deleted_by_hand(here, venv, file):
    install(venv.site, "helper==1.0", {file: ""})
    install_app(venv, "import helper\n", "helper")
    subprocess.run(["rm", "-r", venv.site / file.partition("/")[0]], check=True)
    assert_agrees_with_python(here, venv, "library-unloadable", fails=True)


def test_a_requirement_that_is_imported_late_and_cannot_be(here, venv):
    install(venv.site, "sympy==1.13", {"sympy/__init__.py": "import mpmath\n"}, "mpmath")
    install_app(venv, "def optimise():\n    import sympy\n", "sympy")
    report = here.check()
    assert report.ids() == report.ids("warning") == ["dependency-missing"]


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


TRIES = "try:\n" + "".join(f" import m{it}\n" for it in range(20_000)) + "except ImportError: pass\n"
CALLS = "def f0():\n import os\n" + "".join(f"def f{it + 1}():\n f{it}(), f{it}()\n" for it in range(60))


@pytest.mark.parametrize("kind", ["calls", "tries", "stars", "extras", "modules"])
def test_repetitive_input(server, torch, kind):
    install(torch.site, "hub==1.0", {"hub/__init__.py": "from hub import *\n" * 200 * (kind == "stars")})
    extras = [f"app[e{it + 1}]; extra == 'e{it}'" for it in range(50_000 * (kind == "extras"))]
    source = CALLS * (kind == "calls") + TRIES * (kind == "tries") + "from hub import new\n"
    record = install(
        torch.site, "app==1.0", {"app/__init__.py": source}, "torch", "hub>=2", "app[e0]", *extras
    )
    with (record / "RECORD").open("a") as file:
        file.writelines(f"m{it}.py,,\n" for it in range(100_000 * (kind == "modules")))
    assert server.check().ids("error") == ["dependency-mismatch"]


@pytest.mark.parametrize(("start", "alarms"), [("import distutils", []), ("", ["dependency-missing"])])
def test_a_package_that_setuptools_brings_along(server, torch, start, alarms):
    write(torch.site / "torch/__init__.py", start + "\n")
    files = {"setuptools/__init__.py": "", "setuptools/_vendor/packaging/__init__.py": ""}
    install(torch.site, "setuptools==80.0", files)
    install(
        torch.site, "trainer==1.0", {"trainer/__init__.py": "import torch, packaging\n"}, "torch", "packaging"
    )
    assert server.check().alarms == alarms


LAZY_PACKAGE = """import importlib, typing
if typing.TYPE_CHECKING:
    from .files import Disk
    from .plain import Card
def __getattr__(name):
    return getattr(importlib.import_module({"Disk": ".files", "Card": ".plain"}[name], __name__), name)
"""


@pytest.mark.parametrize(
    ("name", "more", "fails"), [("Disk", "", True), ("Card", "", False), ("Disk", "Disk = None", False)]
)
def test_a_name_that_its_package_imports_on_demand(here, venv, name, more, fails):
    files = {
        "hub/__init__.py": LAZY_PACKAGE + more,
        "hub/files.py": "import fsspec\n",
        "hub/plain.py": "Card = 1\n",
    }
    install(venv.site, "hub==1.0", files, "fsspec")
    install_app(venv, f"from hub import {name}\n", "hub")
    assert_agrees_with_python(here, venv, "dependency-missing", fails)


@pytest.mark.parametrize(
    ("source", "fails"),
    [
        (
            "def load_library(name): return ctypes.CDLL(f'{__path__[0]}/lib{name}.so')\nload_library('fast')",
            True,
        ),
        ("def _load_lib(): return ctypes.CDLL(__path__[0] + '/libfast.so')\nLIB = _load_lib()", True),
        ("try:\n ctypes.CDLL(__path__[0] + '/libfast.so')\nexcept OSError:\n pass", True),
        ("def _load_lib(): return ctypes.CDLL(__path__[0] + '/libfast.so')", False),
        ("ctypes.CDLL('libm.so.6')", False),
        ("ctypes.CDLL(None)", False),
        ("def load_calibration(): ctypes.CDLL\nload_calibration()", False),
    ],
)
def test_a_truncated_library_that_is_opened_with_ctypes(here, venv, source, fails):
    install(
        venv.site,
        "fast==1.0",
        {"fast/__init__.py": f"import ctypes\n{source}\n", "fast/libfast.so": Library()},
    )
    install_app(venv, "import fast\n", "fast")
    file = venv.site / "fast/libfast.so"
    file.write_bytes(file.read_bytes()[:5000])
    done = subprocess.run([venv.python, "-Bc", "import app"], capture_output=True, check=False)
    assert (done.returncode != 0, here.check().ids("error")) == (fails, ["library-unloadable"] * fails)


@pytest.mark.parametrize(
    ("text", "source", "severity"),
    [
        (r"__pyx_capi__\0fast._types", "", "error"),
        ("fast._types", "", "warning"),
        ("", "from fast import _types", "error"),
        (r"__pyx_capi__\0see fast._types", "", "warning"),
    ],
)
def test_a_damaged_module_that_another_extension_imports(server, torch, text, source, severity):
    files = {
        "fast/__init__.py": "from . import _core\n",
        "fast/_core.py": source + "\n",
        f"fast/_core.{TAG}.so": module("_core", text=text),
        f"fast/_types.{TAG}.so": module("_types"),
    }
    install(torch.site, "fast==1.0", files)
    install(torch.site, "trainer==1.0", {"trainer/__init__.py": "import fast\n"}, "torch", "fast")
    write(torch.site / f"fast/_types.{TAG}.so", "")
    assert server.check().ids(severity) == ["library-unloadable"]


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


def test_an_extension_module_imports_a_damaged_numpy(server, torch):
    files = {"numpy/__init__.py": "from . import _core\n", f"numpy/_core.{TAG}.so": module("_core")}
    install(torch.site, "numpy==1.26.4", files)
    files = {
        "runtime/__init__.py": "from . import _c\n",
        f"runtime/_c.{TAG}.so": module("_c", "sm_80", text=NUMPY_1),
    }
    install(torch.site, "runtime==1.0", files, "numpy")
    write(torch.site / f"numpy/_core.{TAG}.so", "")
    assert server.check().ids("error") == ["library-unloadable"]


def test_transformers_minds_the_version_of_tokenizers_but_not_its_absence(server, torch):
    install(torch.site, "transformers==4.57", {"transformers/__init__.py": ""}, "tokenizers>=0.22")
    assert server.check().alarms == []
    install(torch.site, "tokenizers==0.19", {"tokenizers/__init__.py": ""})
    assert server.check().ids("error") == ["dependency-mismatch"]
