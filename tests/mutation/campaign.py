"""Try each mutant against the tests that reach it, likeliest killers first."""

import ast
import hashlib
import importlib
import json
from collections import Counter, defaultdict
from pathlib import Path

from tests.mutation.patching import patch, trace
from tests.mutation.trials import forked, run


class Campaign:
    """Some files, their tests, and a JSON file of what earlier runs learnt."""

    def __init__(self, files, tests, memory):
        self.sources = {file: Path(file).read_bytes() for file in files}
        self._modules = {f: importlib.import_module(f[:-3].replace("/", ".")) for f in files}
        self._memory = memory
        known = json.loads(memory.read_text()) if memory.exists() else {}
        self.verdicts = defaultdict(dict, known.get("verdicts", {}))  # by file, then by mutant
        self._surveys = known.get("surveys", {})
        # A test's stamp changes with its own file, and with any file that is mutated.
        code = _digest(b"".join(self.sources.values()))
        texts = {path: _digest(path.read_bytes()) for path in {test.path for test in tests}}
        self._tests = {_digest(f"{code}{texts[t.path]}{t.nodeid}".encode()): t for t in tests}
        self._survey()

    def save(self):
        self._memory.write_text(json.dumps({"verdicts": self.verdicts, "surveys": self._surveys}))

    def _survey(self):
        """Find each new test's cost and the lines it reaches, alone and with empty caches."""
        if new := [stamp for stamp in self._tests if stamp not in self._surveys]:
            print(f"timing and tracing {len(new)} tests", flush=True)
            found, outcome = forked(self._traced(new))
            self._surveys.update(zip(new, found))
            self.save()
            if outcome != "passed":
                raise SystemExit(f"{self._tests[new[len(found)]].nodeid} fails with no mutant")

    def _traced(self, stamps):
        reached = {file: set() for file in self.sources}
        for file, source in self.sources.items():
            trace(self._modules[file], source, reached[file])

        def survey(test):
            cost = run(test, 600)
            yield {"cost": cost, "lines": {f: sorted(seen) for f, seen in reached.items() if seen}}

        for stamp in stamps:
            (found,), _ = forked(survey(self._tests[stamp]))
            yield found

    def attack(self, file, mutant, budget, resume):
        """Record a verdict. To resume is to skip the tests that this mutant has passed."""
        passed = self.verdicts[file].get(mutant.name, {}).get("passed", []) if resume else []
        stamps, skipped = [], set(passed)
        for stamp in self._likeliest(file, mutant):
            if stamp not in skipped and (cost := self._surveys[stamp]["cost"]) <= budget:
                stamps.append(stamp)
                budget -= cost
        started, outcome = forked(self._trial(file, mutant, stamps))
        if outcome == "passed":
            verdict = {"passed": passed + stamps}
        else:
            verdict = {"killer": self._tests[started[-1]].nodeid if started else "import"}
        self.verdicts[file][mutant.name] = {"outcome": outcome, **verdict}

    def _trial(self, file, mutant, stamps):
        source = self.sources[file]
        patch(self._modules[file], ast.parse(source), ast.parse(mutant.applied_to(source)))
        for stamp in stamps:
            yield stamp
            run(self._tests[stamp], 1 + 5 * self._surveys[stamp]["cost"])

    def _likeliest(self, file, mutant):
        """The tests that reach a mutant: its own last killer, then by kills for their cost."""
        kills = Counter()
        for name, verdict in self.verdicts[file].items():
            is_near = name.startswith(f"{mutant.function}:")
            kills[verdict.get("killer")] += 10**9 if name == mutant.name else 30 if is_near else 3
        lines = {stamp: self._surveys[stamp]["lines"].get(file, ()) for stamp in self._tests}
        reaching = [s for s in lines if (mutant.line in lines[s] if mutant.line else lines[s])]
        prices, cases = {}, Counter()
        for stamp in sorted(reaching, key=lambda stamp: self._surveys[stamp]["cost"]):
            name = self._tests[stamp].nodeid
            cases[function := name.partition("[")[0]] += 1  # a test's tenth case finds little
            odds = kills[name] + 1 / cases[function]
            prices[stamp] = (self._surveys[stamp]["cost"] + 0.01) / odds
        return sorted(prices, key=prices.get)


def _digest(data):
    return hashlib.sha256(data).hexdigest()[:12]
