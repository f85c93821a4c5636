"""What differs between frameworks is a property in data/frameworks, or code in a file named for one."""

import re

import pytest

from support import PROJECT

DATA = sorted(PROJECT.glob("data/frameworks/*.toml"))
NAMES = "|".join(it.stem for it in DATA)
EXCEPTIONS = [
    "src/commands/explain/",  # It refers to log signatures by their ids.
    "src/diagnose/workloads/bitsandbytes.cpp",  # It takes its CUDA from PyTorch.
    "src/commands/port/rules/channels.cpp",  # "pytorch" is also the name of a conda channel.
    "src/commands/fix/apply/attribution.cpp",  # What an undo may remove must not grow by accident.
]
TOKENS = re.compile(
    r"""//.*|\#include.*|R"(\w*)\((?s:.*?)\)\1"|'(?:\\.|[^'\\])'|"(?P<text>(?:\\.|[^"\\])*)\""""
)


def strings_in(file):
    """Leaves out comments, and the raw strings that hold the examples in --help."""
    return [it["text"] for it in TOKENS.finditer(file.read_text()) if it["text"]]


def test_only_files_named_for_a_framework_name_one():
    naming = {
        (str(file.relative_to(PROJECT)), text)
        for file in PROJECT.glob("src/**/*.?pp")
        for text in strings_in(file)
        if re.search(NAMES, text) and not re.match(f"{NAMES}|xla", file.name)
    }
    assert [it for it in sorted(naming) if not it[0].startswith(tuple(EXCEPTIONS))] == []
    assert [it for it in EXCEPTIONS if not any(file.startswith(it) for file, _ in naming)] == []


@pytest.mark.parametrize("file", DATA, ids=lambda it: it.stem)
def test_each_data_file_is_toml_as_a_whole(file):
    """whygpu parses only parts of it, and takes the properties from before the first table."""
    is_table = [
        isinstance(it, list) for it in pytest.importorskip("tomllib").loads(file.read_text()).values()
    ]
    assert is_table == sorted(is_table)


@pytest.mark.parametrize("file", DATA, ids=lambda it: it.stem)
def test_each_framework_can_be_verified(file):
    assert re.search(rf'^    "{file.stem}": \w+,$', (PROJECT / "data/verify.py").read_text(), re.M)
