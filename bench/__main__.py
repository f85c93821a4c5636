"""Times `whygpu check` beside importing each real framework and asking it, and `advise` and `fix`'s plan."""

import argparse
from pathlib import Path

from oracle.installs import INSTALLS
from oracle.namespace import BUILD, run_isolated

MIB = 1 << 20


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "installs", nargs="*", metavar="INSTALL", help=f"by default all: {', '.join(INSTALLS)}"
    )
    parser.add_argument("--program", type=Path, default=BUILD / "whygpu", help="the whygpu to time")
    parser.add_argument("--discard", action="store_true", help="delete each install when done with it")
    arguments = parser.parse_args()
    if unknown := set(arguments.installs) - set(INSTALLS):
        parser.error(f"no such install: {', '.join(unknown)}")

    print("| install | check | import and ask | times faster | private memory ", end="")
    print("| check, cold | import, cold | advise | plan |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    for name in arguments.installs or INSTALLS:
        INSTALLS[name].ensure()
        it = run_isolated("bench.measure", name, str(BUILD), str(arguments.program.resolve()))
        cells = [
            name,
            f"{it['check'] * 1000:.1f} ms",
            f"{it['import']:.2f} s",
            f"{it['import'] / it['check']:.0f}",
            f"{it['memory']} MiB",
            f"{it['cold_check'] * 1000:.0f} ms, {it['check_bytes'] / MIB:.0f} MiB",
            f"{it['cold_import']:.1f} s, {it['import_bytes'] / MIB:.0f} MiB",
            f"{it['advise'] * 1000:.1f} ms",
            f"{it['plan'] * 1000:.1f} ms",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
        if arguments.discard:
            INSTALLS[name].discard()


main()
