"""./dev tables, on an index of files."""

import json
import re
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from zipfile import ZipFile

import pytest

from support import PROJECT
from support.driver import write

ROW = '    { versions = "%s", pythons = "%s", glibc = "2.27", cuda = "12.9", source = "pypi" },\n'


@pytest.fixture
def index(tmp_path):
    files = []
    for version, pythons, cudnn in [
        ("0.8.0", "311", "9.8"),
        ("0.9.0", "311", "9.8"),
        ("0.9.0.1", "311 313t", "9.8"),
        ("0.9.1", "311 312", "9.8"),
        ("0.9.2", "311", "9.10"),
        ("0.9.3", "311", "9.8"),
        ("0.9.4rc1", "311", "9.8"),
        ("0.10.0", "311", "9.8"),
    ]:
        for it in pythons.split():
            name = f"jax_cuda12_plugin-{version}-cp{it[:3]}-cp{it}-manylinux_2_27_x86_64.whl"
            files.append({"filename": name, "url": f"../{name}", "yanked": version == "0.9.3"})
            with ZipFile(tmp_path / name, "w") as wheel:
                wheel.writestr(
                    "a.dist-info/METADATA", f"Requires-Dist: nvidia-cudnn>={cudnn}; extra == 'a'\n"
                )
    write(tmp_path / "jax-cuda12-plugin/index.html", json.dumps({"files": files}))
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_only_releases_like_a_known_one_are_added(tmp_path, index):
    old = f"title = 'JAX'\njax = [\n{ROW % ('0.9.0', '3.11')}]\n"
    table = write(tmp_path / "frameworks/jax.toml", old)
    command = [sys.executable, "-Bm", "update_tables", "jax", "--index", index, "--data", tmp_path]
    run = partial(subprocess.run, cwd=PROJECT, env={}, capture_output=True, text=True, check=True)
    shown = run(command).stdout
    assert table.read_text() == old
    assert re.findall("Check by hand: jax-cuda12-plugin (.*)", shown) == [
        "0.9.2: differs from 0.9.1 in nvidia-cudnn>=9.10, nvidia-cudnn>=9.8",
        "0.10.0: it starts a new series",
    ]
    run([*command, "--write"])
    first, second = table.read_text().splitlines(True)[2:-1]
    assert first == ROW % ("0.9.0 0.9.0.1", "3.11")
    assert 'versions = "0.9.1", pythons = "3.11 3.12"' in second
    assert "+" not in run(command).stdout
