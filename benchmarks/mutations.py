"""Run `check` over correct shaders and one-line faults in them, and score it.

    python benchmarks/mutations.py [SUBSTRING] [--jobs N]

A fault is named if a finding has the expected rule, and the mutated line is that finding's own or
among its related places. The cases are in tests/mutations/shaders, named like
`gouraud-3-normal-matrix`, so SUBSTRING picks a shader, a rule or one case.
"""

import argparse
import logging
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from mutants import MUTANTS, SHADERS, Shader, alarms, describe


def findings_of(case):
    logging.disable(logging.WARNING)
    if isinstance(case, Shader):
        return case.check()
    with tempfile.TemporaryDirectory() as folder:
        return case.check(Path(folder))


def outcomes(pool, cases):
    """Each case with its findings. One that raises is reported, and scores as a failure."""
    for case, future in [(case, pool.submit(findings_of, case)) for case in cases]:
        if error := future.exception():
            print(f"RAISED {case.name}: {error!r}", flush=True)
        else:
            yield case, future.result()


def share(label, count, total):
    return f"{label}: {count} of {total}" + (f" ({count / total:.1%})" if total else "")


def score_shaders(pool, shaders):
    clean = 0
    for shader, findings in outcomes(pool, shaders):
        if raised := alarms(findings):
            print(f"FALSE ALARM {shader.name}\n{describe(raised)}", flush=True)
        clean += not raised
    return [share("correct shaders with no error or warning", clean, len(shaders))]


def score_mutants(pool, mutants):
    named = once = fixed = 0
    for mutant, findings in outcomes(pool, mutants):
        naming = mutant.naming(findings)
        if not naming:
            print(f"MISS {mutant}\n{describe(findings)}", flush=True)
        named += bool(naming)
        # A fault that is only a note raises no alarm, and is told once if nothing else does.
        once += len({*alarms(findings), *naming}) == 1
        fixed += any(finding.verified for finding in naming)
    return [
        share("faults named", named, len(mutants)),
        share("with exactly one error or warning (or the expected note)", once, len(mutants)),
        share("with a verified fix", fixed, len(mutants)),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("substring", nargs="?", default="", help="only cases with this in the name")
    parser.add_argument("--jobs", type=int, default=1, help="processes to check in")
    args = parser.parse_args()
    with ProcessPoolExecutor(args.jobs) as pool:
        figures = score_shaders(pool, [s for s in SHADERS if args.substring in s.name])
        figures += score_mutants(pool, [m for m in MUTANTS if args.substring in m.name])
    print("", *figures, sep="\n")


if __name__ == "__main__":
    main()
