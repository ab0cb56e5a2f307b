"""Change refknn in small ways, in memory, and see whether the tests notice.

A mutant is killed when a test fails, or takes a second more than five times its usual CPU time.
It is excused when a file in tests/mutation/excuses says why it cannot change an answer: there, a
line that starts with # gives the reason for the mutants named below it. Any other is open. The
exit status is 1 if a mutant is open or an excuse names no mutant.
"""

import argparse
import math
import os
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from tests.mutation.campaign import Campaign
from tests.mutation.mutants import mutants_of
from tests.mutation.trials import with_tests

ROOT = Path(__file__).resolve().parents[2]
GROUPS = {
    "definition": "distances neighbors index linear_scan kdtree voting scaling exnrule "
    "exact/[a-z]*",
    "filters": "filters/[a-z]* polls shared_search",
    "checker": "testing/answers testing/judges testing/tolerances testing/neighbor_check "
    "testing/radius_check testing/label_check testing/recalls",
}
_CORE_TESTS = "search distances points kdtree filters batches bounds"
# Each suite is (groups, tests). A child that is killed could not stop an executor's workers.
SUITES = [
    (
        ["definition", "filters"],
        [*(f"tests/test_{name}.py" for name in _CORE_TESTS.split()), "tests/learning"],
    ),
    (["checker"], ["tests/checks"]),
]
_WITHOUT_WORKERS = ["-k", "not executor and not process and not thread"]


def files_of(*groups):
    patterns = [f"refknn/{name}.py" for group in groups for name in GROUPS[group].split()]
    return [path.as_posix() for pattern in patterns for path in sorted(Path().glob(pattern))]


def excused_in(file):
    path = ROOT / "tests/mutation/excuses" / f"{Path(file).stem}.txt"
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return {line for line in lines if line and not line.startswith("#")}


def score(campaign, file, options):
    """Try one file's mutants, print what is left, and return the counts."""
    mutants, excused = mutants_of(campaign.sources[file]), excused_in(file)
    verdicts, counts, left = campaign.verdicts[file], Counter(), []
    for mutant in mutants:
        was_killed = "killer" in verdicts.get(mutant.name, {})
        if mutant.name in excused and not options.audit:
            counts["excused"] += 1
            continue
        if options.match in mutant.name and not (options.survivors and was_killed):
            campaign.attack(file, mutant, options.budget, resume=options.survivors)
        verdict = verdicts.get(mutant.name, {})
        if mutant.name in excused:
            counts["excused"] += 1
            if "killer" in verdict:
                left.append(
                    f"excused, but {verdict['outcome']} in {verdict['killer']}: {mutant.name}"
                )
        elif "killer" in verdict:
            counts.update(killed=1, timeouts=verdict["outcome"] == "timeout")
        else:
            counts["open"] += 1
            left.append(mutant.name)
    campaign.save()
    stale = sorted(excused - {mutant.name for mutant in mutants})
    counts["stale"] = len(stale)
    left += [f"no such mutant: {name}" for name in stale]
    print(summary(file, counts), *left, sep="\n    ", flush=True)
    return counts


def summary(title, counts):
    total = counts["killed"] + counts["excused"] + counts["open"]
    return (
        f"{title}: {total} mutants, {counts['killed']} killed ({counts['timeouts']} by timeout), "
        f"{counts['excused']} excused, {counts['open']} open"
    )


def score_all(files, chosen, options, tests):
    campaign = Campaign(files, tests, options.memory)
    return {file: score(campaign, file, options) for file in chosen}


def parser():
    parser = argparse.ArgumentParser("python -m tests.mutation", description=__doc__)
    add = parser.add_argument
    add("targets", nargs="*", help=f"{', '.join(GROUPS)}, or files of theirs; by default all")
    add("--survivors", action="store_true", help="only survivors, on tests they have not passed")
    add("--budget", type=float, default=math.inf, help="CPU seconds of tests for each mutant")
    add("--match", default="", help="run only mutants whose name has this text")
    add("--audit", action="store_true", help="run the excused mutants too")
    default = Path(tempfile.gettempdir()) / "refknn-mutation.json"
    add("--memory", type=Path, default=default, help=f"kept between runs; by default {default}")
    return parser


def main():
    options = parser().parse_args()
    options.memory = options.memory.resolve()
    os.chdir(ROOT)
    sys.dont_write_bytecode = True
    targets = options.targets or GROUPS
    wanted = [f for target in targets for f in (files_of(target) if target in GROUPS else [target])]
    if unknown := set(wanted) - set(files_of(*GROUPS)):
        parser().error(f"{min(unknown)} is neither a group nor a file in one")
    counts = {}
    for groups, tests in SUITES:
        files = files_of(*groups)
        if chosen := [file for file in wanted if file in files]:
            work = partial(score_all, files, chosen, options)
            counts |= with_tests([*tests, *files, *_WITHOUT_WORKERS], work)  # files have doctests
    for group in GROUPS:
        if counts.keys() >= set(files := files_of(group)):
            print(summary(group, sum(map(counts.get, files), Counter())))
    return any(count["open"] or count["stale"] for count in counts.values())


if __name__ == "__main__":
    sys.exit(main())
