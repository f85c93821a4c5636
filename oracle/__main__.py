"""Damages real frameworks one way at a time, and compares whygpu's answer with what they really do."""

import argparse
import subprocess
import sys

from oracle.installs import CACHE, INSTALLS, SPARES
from oracle.namespace import BUILD, PROJECT, run_isolated
from oracle.scenarios import SCENARIOS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev oracle", description=__doc__, epilog=f"Installs are kept in {CACHE}."
    )
    parser.add_argument(
        "installs", nargs="*", metavar="INSTALL", help=f"by default all: {', '.join(INSTALLS)}"
    )
    parser.add_argument("--only", default="", metavar="TEXT", help="only scenarios whose names contain this")
    parser.add_argument("--discard", action="store_true", help="delete each install when done with it")
    parser.add_argument("--show", action="store_true", help="print whygpu's report for each scenario")
    parser.add_argument(
        "--keep-snapshots", action="store_true", help="record the demo and the tests' snapshots anew"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.installs) - set(INSTALLS):
        parser.error(f"no such install: {', '.join(unknown)}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    passed = failed = paths = 0
    for name in arguments.installs or INSTALLS:
        for index, scenario in enumerate(SCENARIOS):
            if name not in scenario.installs or arguments.only not in scenario.name:
                continue
            for install in [INSTALLS[name], *(SPARES[it] for it in scenario.spares)]:
                install.ensure()
            try:
                result = run_isolated(
                    "oracle.judge", name, str(index), str(BUILD), *["--snapshot"] * arguments.keep_snapshots
                )
            except subprocess.CalledProcessError:
                result = {"disagreements": ["the scenario could not be played"], "paths": 0, "text": ""}
            problems = result["disagreements"]
            print(
                f"{'FAIL' if problems else 'ok  '} {name}: {scenario.name}",
                *problems,
                sep="\n     ",
                flush=True,
            )
            if arguments.show:
                print(result["text"])
            if "snapshot" in result:
                (PROJECT / scenario.snapshot).write_text(result["snapshot"])
            passed, failed, paths = passed + (not problems), failed + bool(problems), paths + result["paths"]
        if arguments.discard:
            INSTALLS[name].discard()
    print(f"{paths} loaded paths compared\n{passed} passed, {failed} failed")
    return int(failed > 0)


sys.exit(main())
