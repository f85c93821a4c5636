"""Editable installs, import hooks and other code that runs when Python starts."""

import shutil
import subprocess
import sys
import zipfile

import pytest
from search_paths import Layout, bare_folder_in_current_folder, doubts, imported, small_torch

from support import software
from support.driver import write


def install_editable(layout, package_folder, **settings):
    """With the real setuptools."""
    pytest.importorskip("setuptools", "64")
    project = layout.home / "project"
    small_torch(project / package_folder)
    write(project / "pyproject.toml", '[project]\nname = "torch"\nversion = "2.6.0"\n')
    build = f"from setuptools.build_meta import build_editable; build_editable('dist', {settings})"
    subprocess.run([sys.executable, "-c", build], cwd=project, check=True, capture_output=True)
    zipfile.ZipFile(next(project.glob("dist/*.whl"))).extractall(layout.site)


@pytest.mark.parametrize(
    ("package_folder", "settings"), [(".", {}), ("src", {}), (".", {"editable_mode": "strict"})]
)
def test_editable_installs_of_setuptools(here, package_folder, settings):
    layout = Layout(here)
    install_editable(layout, package_folder, **settings)
    layout.assert_agrees()
    assert imported(layout.check()).startswith(f"{layout.home}/project/")
    bare_folder_in_current_folder(layout)
    layout.assert_agrees()
    small_torch(layout.site)
    layout.assert_agrees()


def test_an_editable_install_of_hatch_or_pdm(server, torch):
    source = server.home / "source/torch"
    shutil.copytree(torch.site / "torch", source)
    shutil.rmtree(torch.site / "torch")
    write(torch.site / "_editable_impl_torch.pth", "import _editable_impl_torch")
    write(
        torch.site / "_editable_impl_torch.py",
        "from editables.redirector import RedirectingFinder as F\nF.install()\n"
        f"F.map_module('torch', '{server.inside(source)}/__init__.py')",
    )
    assert imported(server.check()) == server.inside(source)


HOOK = "import sys\nsys.meta_path.insert(0, Finder({'%s': '/src/__init__.py'}))\n"
AT_THE_END = [
    "import os, site; site.addsitedir(os.environ['EXTRA'])",
    "import sys; sys.path.extend(['/a', '/b'])",
    "import sys; sys.path += ['/a']",
    "import sys; exec('if sys.argv:\\n sys.path.append(\"/a\")')",
    "\ufeff/a",
]
ANYWHERE = [
    "import os, sys; sys.path.insert(0, os.path.expanduser('~/lib'))",
    "import sys; sys.path.insert(0, f'/a/{sys.platform}')",
    "import sys; sys.path.insert(1, '/a')",
    "import sys; sys.path[:0] = ['/a']",
    "import sys; sys.path = sys.path[::-1]",
    "import os, sys, elsewhere; sys.path.insert(0, os.path.join(elsewhere.__path__[0], 'a'))",
    "import conditional",
    "import hook",
]


@pytest.mark.parametrize("line", AT_THE_END + ANYWHERE)
def test_code_that_cannot_be_followed_is_unknown(server, torch, line):
    write(torch.site / "conditional.py", "import sys\nif sys.argv:\n    sys.path.insert(0, '/a')\n")
    write(torch.site / "hook.py", HOOK % "torch")
    write(torch.site / "code.pth", line)
    report = server.check()
    assert (report.verdict, report.alarms) == ("unknown" if line in ANYWHERE else "ready", [])
    for it in torch.site.glob("torch*"):
        shutil.rmtree(it)
    report = server.check()
    assert report.ids() == ["undetermined"]
    assert server.inside(torch.site) in doubts(report)[0]


def test_ready_does_not_cover_a_framework_behind_a_hook(server, torch):
    write(torch.site / "_editable_skbc_jax.pth", "import _editable_skbc_jax\n")
    write(torch.site / "_editable_skbc_jax.py", HOOK % "jax")
    assert server.check().verdict == "ready"
    software.dist_info(torch.site, "jax", "0.10.2", [])
    assert '"import jax"' in doubts(server.check())[0]


def test_startup_code_stays_out_of_snapshots(server, torch):
    shutil.move(torch.site, server.home / "moved")
    write(
        torch.site / "a.pth",
        "import os, sys; sys.path.append('/home/ann/moved'); os.environ['KEY'] = 'secret'\n",
    )
    write(torch.site / "sitecustomize.py", "import sys\nsys.path.append(fetch('secret'))\n")
    for options in [[], ["--redact"]]:
        snapshot = server.run("snapshot", *options).stdout
        assert "secret" not in snapshot
        assert server.report("check", "--snapshot", "-", stdin=snapshot.encode()).verdict == "ready"


def test_sites_that_add_each_other(server, torch):
    write(torch.site / "a.pth", f"import site; site.addsitedir('{server.inside(torch.site)}')\n")
    assert server.check().verdict == "ready"
