"""Which imports count as sure to run. Where it can, a real Python judges whether the import fails."""

import subprocess

import pytest

from support.binaries import Library
from support.driver import A100, write
from support.packages import NUMPY_1, TAG, assert_agrees_with_python, install, install_app, module


@pytest.fixture
def venv(here):
    here.install_driver("550.54.14", A100)
    return here.real_venv()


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
