"""Damages real stacks at random, runs the real import, and compares the result with `whygpu check`."""

import json
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from oracle.asking import Json
from oracle.driver_releases import RELEASES
from oracle.installs import SPARES
from oracle.namespace import BUILD, run_isolated
from oracle.stacks import HEALTHY, STACKS, Stack

CAUGHT = "fails; an error names the culprit"
WARNED = "fails; only a warning names the culprit"
MISSED = "fails; MISSED"
QUIET = "imports; no error"
BEYOND = "imports; an error about GPU work, which no import can test"
FALSE_ALARM = "imports; FALSE ALARM"


@cache
def trial(stack: str, seed: str) -> Json:
    return run_isolated("oracle.mutation_trial", stack, seed, str(BUILD))


def outcome_of(result: Json, healthy: Json) -> str:
    """A stack may have a finding before any damage, as CTranslate2 does when it cannot find cuBLAS."""
    known = [(it["id"], it["summary"]) for it in healthy["findings"]]
    findings = [it for it in result["findings"] if (it["id"], it["summary"]) not in known]
    errors = [it for it in findings if it["severity"] == "error"]

    def names_culprit(finding: Json) -> bool:
        text = json.dumps([finding["summary"], finding["evidence"], finding["libraries"]]).lower()
        return any(it in finding["packages"] or it.lower() in text for it in result["culprits"])

    if result["error"] or result["other_error"]:
        return (
            CAUGHT
            if any(map(names_culprit, errors))
            else WARNED
            if any(map(names_culprit, findings))
            else MISSED
        )
    # bitsandbytes loads its CUDA library only where there is a GPU.
    if (
        any(it["effect"] == "import-fails" for it in errors)
        and "libbitsandbytes_cuda" not in result["damage"]
    ):
        return FALSE_ALARM
    return BEYOND if errors else QUIET


def prepare(stacks: list[Stack]) -> None:
    for stack in stacks:
        stack.ensure()
    RELEASES[595].ensure()
    for name in ["uv", "cudnn-9-cu13", "cusparse-cu13", "nccl-cu11"]:
        SPARES[name].ensure()


def show(name: str, outcome: str, result: Json) -> None:
    print(f"{name}: {result['damage']}: {outcome}", flush=True)
    if outcome not in (CAUGHT, QUIET):
        details = [
            result["error"] or result["other_error"],
            *(f"{it['severity']}: {it['summary']}" for it in result["findings"]),
        ]
        print(*(f"     {it}" for it in details if it), sep="\n", flush=True)


def damage_at_random(count: int, seed: str, only: str) -> int:
    names = [it for it in STACKS if only in it]
    prepare([STACKS[it] for it in names])
    for name in names:
        if error := trial(name, "healthy")["error"]:
            raise RuntimeError(f"{name} does not import before any damage: {error}")

    def play(number: int) -> str:
        name = names[number % len(names)]
        result = trial(name, f"{seed}-{number}")
        outcome = outcome_of(result, trial(name, "healthy"))
        show(f"{name} {seed}-{number}", outcome, result)
        return outcome

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = Counter(pool.map(play, range(count)))
    print(
        *(f"{outcomes[it]:4} {it}" for it in [CAUGHT, WARNED, MISSED, QUIET, BEYOND, FALSE_ALARM]), sep="\n"
    )
    return int(outcomes[FALSE_ALARM] > 0)


def check_healthy_stacks(only: str, discard: bool) -> int:
    alarms = 0
    for stack in (it for it in HEALTHY.values() if only in it.name):
        prepare([stack])
        result = trial(stack.name, "healthy")
        is_quiet = not result["findings"] and not result["error"]
        show(stack.name, QUIET if is_quiet else "NOT QUIET", result)
        alarms += not is_quiet
        if discard:
            stack.discard()
    return int(alarms > 0)
