"""Brings one framework's rows up to date with the index.

Metadata shows a release's Pythons, its glibc and the NVIDIA wheels that it needs, but not the GPUs that it
has code for. So a new release takes the other columns from a release of its own series that needs the same
NVIDIA wheels. Any other is left for a person, who has to look at its binaries.
"""

import re
from dataclasses import dataclass, field
from datetime import date
from functools import cache

from update_tables.index import Release, Version, cuda_requirements, releases_of, spelled, version_of

Row = dict[str, str]

# The project that holds the GPU build. {cuda} is the row's major version.
PROJECTS = {
    "ctranslate2": "ctranslate2",
    "cupy": "cupy-cuda{cuda}x",
    "jax": "jax-cuda{cuda}-plugin",
    "onnxruntime": "onnxruntime-gpu",
    "paddle": "paddlepaddle-gpu",
    "tensorflow": "tensorflow",
    "torch": "torch",
}
cached_releases_of = cache(releases_of)


def versions_in(row: Row, column: str = "versions") -> list[Version]:
    return [version_of(it) for it in row[column].split()]


def project_of(framework: str, row: Row) -> str:
    if framework == "tensorflow" and versions_in(row)[0] < (2, 1):
        return "tensorflow-gpu"
    return PROJECTS[framework].format(cuda=row.get("cuda", "").partition(".")[0])


@dataclass
class Update:
    index: str
    framework: str
    rows: list[Row]
    left: list[str] = field(default_factory=list)
    """The releases that need a person, each with the reason."""

    def run(self) -> None:
        for project in dict.fromkeys(project_of(self.framework, it) for it in self.rows):
            releases = cached_releases_of(self.index, project)
            for version in sorted(releases):
                self.add_if_new(project, version, releases)

    def add_if_new(self, project: str, version: Version, releases: dict[Version, Release]) -> None:
        known = {
            it: row
            for row in self.rows
            if project_of(self.framework, row) == project
            for it in versions_in(row)
        }
        # The tables leave out the oldest releases, and those that another project took over.
        is_listed = (
            any(version in versions_in(it) for it in self.rows) and "{cuda}" not in PROJECTS[self.framework]
        )
        if version in known or is_listed or version < min(known):
            return
        siblings = [it for it in known if it[:2] == version[:2] and it in releases]
        sibling = max((it for it in siblings if it < version), default=min(siblings, default=None))
        if sibling is None:
            self.left.append(f"{project} {spelled(version)}: it starts a new series")
            return
        needs = cuda_requirements(releases[version])
        if not needs:
            self.left.append(f"{project} {spelled(version)}: its metadata does not name its CUDA")
        elif changes := needs ^ cuda_requirements(releases[sibling]):
            listed = ", ".join(sorted(changes))
            self.left.append(f"{project} {spelled(version)}: differs from {spelled(sibling)} in {listed}")
        else:
            self.add(version, releases[version], known[sibling])

    def add(self, version: Version, release: Release, sibling: Row) -> None:
        # The index does not show what is on PyTorch's own.
        row = {column: value for column, value in sibling.items() if column != "others"} | {
            "pythons": " ".join(map(spelled, sorted(release.pythons))),
            "glibc": spelled(release.glibc),
        }
        if row == sibling:
            sibling["versions"] = " ".join(map(spelled, sorted([*versions_in(sibling), version])))
        else:
            row |= {"versions": spelled(version), "source": "pypi", "checked": date.today().isoformat()}
            self.rows.insert(self.rows.index(sibling) + 1, row)


def updated(index: str, framework: str, text: str) -> tuple[str, list[str]]:
    """The new text of a framework's file, and the releases that were left out. Each row is on one line."""
    table = re.search(rf"^{framework} = \[\n(.*?)^\]", text, re.MULTILINE | re.DOTALL)
    if table is None:
        raise ValueError(f"there is no table called {framework}")
    lines = table[1].splitlines(keepends=True)
    parsed = [dict(re.findall(r'(\w+) = "([^"]*)"', it)) for it in lines]
    comments = [it for it, row in zip(lines, parsed, strict=True) if not row]
    if comments:
        raise ValueError(f"the table of {framework} has a line that is no row: {comments[0].strip()}")
    update = Update(index, framework, parsed)
    update.run()
    rows = (", ".join(f'{column} = "{value}"' for column, value in it.items()) for it in update.rows)
    return text[: table.start(1)] + "".join(f"    {{ {it} }},\n" for it in rows) + text[
        table.end(1) :
    ], update.left
