"""What a package index says about a project's wheels for Linux on x86-64."""

import io
import json
import re
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import urljoin
from urllib.request import Request, urlopen
from zipfile import ZipFile

Version = tuple[int, ...]

WHEEL = re.compile(r"[^-]+-(?P<version>[\d.]+)(-\d[^-]*)?-cp\d+-cp(?P<abi>\d+)m?u?-(?P<tags>.*_x86_64)\.whl")
OLD_PLATFORMS = {"manylinux1": "2_5", "manylinux2010": "2_12", "manylinux2014": "2_17"}


def version_of(text: str) -> Version:
    return tuple(map(int, text.split(".")))


def spelled(version: Version) -> str:
    return ".".join(map(str, version))


@dataclass
class Release:
    wheel: str
    """The address of one of its wheels."""
    pythons: set[Version] = field(default_factory=set)
    glibc: Version = (2, 17)
    """The tables go no lower."""


def fetch(url: str) -> str:
    with urlopen(
        Request(url, headers={"Accept": "application/vnd.pypi.simple.v1+json"}), timeout=60
    ) as reply:
        return str(reply.read().decode())


def glibc_of(tags: str) -> Version:
    for old, new in OLD_PLATFORMS.items():
        tags = tags.replace(f"{old}_", f"manylinux_{new}_")
    return min(((2, int(it)) for it in re.findall(r"manylinux_2_(\d+)", tags)), default=(2, 17))


def releases_of(index: str, project: str) -> dict[Version, Release]:
    """Without pre-releases, yanked files and free-threaded builds."""
    page = f"{index.rstrip('/')}/{project}/"
    releases: dict[Version, Release] = {}
    for file in json.loads(fetch(page))["files"]:
        if not file.get("yanked") and (name := WHEEL.fullmatch(file["filename"])):
            release = releases.setdefault(version_of(name["version"]), Release(urljoin(page, file["url"])))
            release.pythons.add((int(name["abi"][0]), int(name["abi"][1:])))
            release.glibc = max(release.glibc, glibc_of(name["tags"]))
    return releases


class RemoteFile(io.RawIOBase):
    """Reads a wheel in parts. Many mirrors have no separate metadata, and a wheel may have a gigabyte."""

    def __init__(self, url: str) -> None:
        self.url, self.position = url, 0
        with urlopen(Request(url, method="HEAD"), timeout=60) as reply:
            self.size = int(reply.headers["Content-Length"])

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = max(offset + [0, self.position, self.size][whence], 0)
        return self.position

    def read(self, size: int = -1) -> bytes:
        start, end = self.position, self.size if size < 0 else min(self.position + size, self.size)
        self.position = end
        if start >= end:
            return b""
        with urlopen(Request(self.url, headers={"Range": f"bytes={start}-{end - 1}"}), timeout=60) as reply:
            return bytes(
                reply.read() if reply.status == HTTPStatus.PARTIAL_CONTENT else reply.read()[start:end]
            )


def cuda_requirements(release: Release) -> set[str]:
    with ZipFile(RemoteFile(release.wheel)) as wheel:
        name = next(it for it in wheel.namelist() if re.fullmatch(r"[^/]*\.dist-info/METADATA", it))
        metadata = wheel.read(name).decode()
    found = re.findall(r"^Requires-Dist: *((?:nvidia|cuda)[-_][^;\n]*)", metadata, re.MULTILINE)
    return {re.sub(r"[ ()\r]", "", it).replace("_", "-") for it in found}
