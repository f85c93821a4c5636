"""Real venvs with each feature that changes sys.path, and their comparison with real CPython.

WHYGPU_PYTHONS names more interpreters to compare with, separated by colons.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from support.driver import write

PYTHONS = [sys.executable, *filter(None, os.environ.get("WHYGPU_PYTHONS", "").split(":"))]
QUESTION = """
import json, os, sys
from importlib.util import find_spec
spec = find_spec("torch")
found = spec and (list(spec.submodule_search_locations or [spec.origin])[0])
stdlib = os.path.realpath(os.path.dirname(json.__path__[0]))
own = [stdlib, stdlib + "/lib-dynload"]
folders = [it for it in sys.path if os.path.isdir(it) and os.path.realpath(it) not in own]
is_package = bool(spec and spec.origin not in (None, "namespace"))
print(json.dumps([folders, found and os.path.abspath(found), is_package]), flush=True)
sys.stdin.read()
"""


def small_torch(folder):
    write(folder / "torch/__init__.py")
    write(folder / "torch/version.py", "__version__ = '2.6.0'\ncuda = None\n")
    return folder


class Layout:
    """A real venv, and a project folder in which Python and whygpu are both run."""

    def __init__(self, here, python=sys.executable, *, system_site=False):
        self.here, self.home, self.variables = here, here.home, here.variables
        here.as_root = True
        self.prefix = self.home / "venv"
        subprocess.run(
            [python, "-m", "venv", "--without-pip", self.prefix, *["--system-site-packages"] * system_site],
            check=True,
        )
        (self.site,) = self.prefix.glob("lib/python3*/site-packages")
        self.tail = self.site.relative_to(self.prefix)
        self.python = self.prefix / "bin/python"
        self.variables["PYTHONDONTWRITEBYTECODE"] = "1"
        self.gets_torch = lambda: True

    def folder(self, path):
        path = self.home / path
        path.mkdir(parents=True, exist_ok=True)
        return small_torch(path) if self.gets_torch() else path

    def pth(self, name, text):
        (self.site / f"{name}.pth").write_bytes(text.encode())

    def start(self, *arguments):
        return subprocess.Popen(
            [self.python, *arguments],
            env=self.variables,
            cwd=self.home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def ask_python(self):
        with self.start("-c", QUESTION) as python:
            return json.loads(python.communicate()[0])

    def check(self, *target):
        return self.here.report("check", "--no-driver-calls", *(target or ["--python", self.python]))

    def assert_agrees(self):
        assert_same(self.check(), *self.ask_python())


def doubts(report):
    return [it["summary"] for it in report.json["findings"] if "only running it" in it["summary"]]


def imported(report):
    for it in report.json["findings"]:
        if it["id"] == "package-shadowed" and it["severity"] == "error":
            return it["summary"].split(" is imported in place")[0]
    return next((it["path"] for it in report.json["frameworks"] if it["name"] == "torch"), None)


def assert_same(report, folders, found, is_package):
    assert report.json["environment"]["search_path"] == list(dict.fromkeys(folders))
    # With no framework installed, a namesake hides nothing.
    if report.json["frameworks"] or (is_package and Path(found, "version.py").exists()):
        assert imported(report) == found
    assert not doubts(report)


def plain_lines(it):
    it.folder(it.site / "important")
    it.folder(it.site / "relative")
    lines = ["# comment", "", f"{it.folder('plain')}  ", "import os", "nowhere", "relative/", "important"]
    it.pth("plain", "\r\n".join([*lines, f"  {it.folder('indented')}", f"#{it.folder('comment')}"]))


def line_through_a_link(it):
    (it.home / "link").symlink_to(it.folder("deep/down"))
    it.folder("deep/beside")
    it.pth("link", f"{it.home}/link/../{it.folder('beside').name}\n")


def added_site(it):
    write(it.folder("other site") / "more.pth", f"{it.folder('more')}\n")
    it.pth("added", f"import site; site.addsitedir('{it.home}/other site')\n{it.folder('after')}\n")


def added_site_as_bytes(it):
    path = os.fsencode(it.folder("q'\"\\;#"))
    it.pth("bytes", f'import site; site.addsitedir(__import__("os").fsdecode({path!r}))')


def inserted(it):
    it.pth("insert", f'import\tsys; sys.path.insert( 0, r"{it.folder("front")}" )  # sys.path = []\n')


def appended(it):
    it.pth(
        "append", f"import os, sys; sys.path.append(os.path.join('{it.home}', '{it.folder('back').name}'))\n"
    )


def inserted_from_a_package(it):
    """As nvidia-cutlass-dsl does, which vLLM installs."""
    it.folder(it.site / "kernels/bundled")
    it.pth(
        "kernels", "import sys, os, kernels; sys.path.insert(0, os.path.join(kernels.__path__[0], 'bundled'))"
    )


def old_easy_install(it):
    it.pth(
        "easy-install",
        f"import sys; sys.__plen = len(sys.path)\n{it.folder('old.egg')}\n"
        "import sys; new=sys.path[sys.__plen:]; del sys.path[sys.__plen:]; p=getattr(sys,'__egginsert',0); "
        "sys.path[p:p]=new; sys.__egginsert = p+len(new)\n",
    )


def imported_module(it):
    write(
        it.site / "paths.py",
        f'"""sys.path = x"""\nimport sys\nsys.path.append(\n    "{it.folder("listed")}"\n)\n',
    )
    it.pth("module", "import paths\n")


def harmless_code(it):
    write(
        it.site / "patcher.py", "import sys\nif sys.path == []:\n    sys.meta_path.insert(0, 'distutils')\n"
    )
    it.pth("harmless", "import os; exec('if os.getenv(\"X\"):\\n import x')\nimport patcher\n")


def site_customize(it):
    write(
        it.home / "custom/sitecustomize.py",
        f"import site\nsite.addsitedir({str(it.folder('customized'))!r})\n",
    )
    it.here.add_to("PYTHONPATH", it.home / "custom")


def user_customize(it):
    write(it.site / "usercustomize.py", f"import sys\nsys.path.append({str(it.folder('personal'))!r})\n")


def python_path(it):
    it.variables["PYTHONPATH"] = f"{it.folder('first').name}/:{it.home}/absent:{it.folder('second')}/."


def user_site(it):
    write(it.folder(".local" / it.tail) / "mine.pth", f"{it.folder('mine')}\n")


def user_base(it):
    it.folder("base" / it.tail)
    it.variables["PYTHONUSERBASE"] = "venv/../base/"


def debian_folders(it):
    it.folder(it.prefix / "lib/python3/dist-packages")


def separate_lib64(it):
    (it.prefix / "lib64").unlink()
    it.folder(it.prefix / "lib64" / it.tail.relative_to("lib"))


def setting_repeated(it):
    user_site(it)
    with (it.prefix / "pyvenv.cfg").open("a") as config:
        config.write("include-system-site-packages=False\r\n")


def copy_in_current_folder(it):
    it.folder(".")


def bare_folder_in_current_folder(it):
    write(it.home / "torch/notes.txt")


def package_in_current_folder(it):
    write(it.home / "torch/__init__.py")


def script_in_current_folder(it):
    write(it.home / "torch.py")


def compiled_script_on_path(it):
    write(it.home / "leftovers/torch.pyc")
    it.here.add_to("PYTHONPATH", it.home / "leftovers")


def package_on_path(it):
    write(it.home / "own/torch/__init__.py")
    it.here.add_to("PYTHONPATH", it.home / "own")


def safe_path(it):
    package_in_current_folder(it)
    it.variables["PYTHONSAFEPATH"] = "0"


FEATURES = [
    plain_lines, line_through_a_link, added_site, added_site_as_bytes, inserted, appended,
    inserted_from_a_package, old_easy_install, imported_module, harmless_code, site_customize, user_customize,
    python_path, user_site, user_base, debian_folders, separate_lib64, setting_repeated,
    copy_in_current_folder, bare_folder_in_current_folder, package_in_current_folder,
    script_in_current_folder, compiled_script_on_path, package_on_path, safe_path,
]  # fmt: skip
