"""Run seeded histories: `python -m fuzz.simulate --seed 7` replays one.

`--histories` or `--minutes` runs many, and the summary names the seed with which to go on.
"""

import argparse
import gc
import itertools
import math
import os
import sys
import time
import traceback
from collections import Counter
from random import Random

from fuzz.caches import cached_decoding, remembered_signatures
from fuzz.census import FIELDS, KINDS, census, unused
from fuzz.healing import heal
from fuzz.releases import first_release
from fuzz.scenario import Scenario
from fuzz.steps import THEMES, draw, theme_of

STEPS = 30
FAILED = 3  # An exit status that Python itself never gives.
_REPORT_EVERY = 1_000


def simulate(seed, steps=STEPS, *, checks_each_step=True, on_step=lambda name: None):
    """Raises if a promise is broken."""
    random = Random(seed)
    with remembered_signatures(), cached_decoding():
        scenario = Scenario(random)
        for step in draw(steps, theme_of(seed), random):
            on_step(step.__name__)
            step(scenario, random)
            if checks_each_step:
                scenario.check()
        heal(scenario)
    return scenario


class Coverage:
    """What some histories have had in them."""

    def __init__(self):
        self.histories = self.entries = self.mixed = self.with_two_hives = self.with_both = 0
        self.steps, self.signed = Counter(), Counter()

    def add(self, scenario, step_names):
        hives = scenario.with_further()
        is_mixed = any(each.is_mixed for each in hives)
        self.histories += 1
        self.mixed += is_mixed
        self.with_two_hives += len(hives) > 1
        self.with_both += is_mixed and len(hives) > 1
        self.steps.update(step_names)
        for each in hives:
            self.entries += len(each.bodies)
            # The founding acts are acknowledged to nobody.
            self.signed += census({*each.bodies.values(), *(act.body for act in each.homes[0].entries())})

    def progress(self):
        return (
            f"{self.histories:,} histories hold: {self.steps.total():,} steps, {self.entries:,} writes, "
            f"{time.process_time():,.0f} s of CPU"
        )

    def summary(self):
        kinds = Counter({kind: self.signed[kind] for kind in KINDS & self.signed.keys()})
        return [
            self.progress(),
            f"with 0.1.0 nodes {self.mixed:,}, with two hives {self.with_two_hives:,}, "
            f"with both {self.with_both:,}",
            f"steps: {_listed(self.steps)}",
            f"{len(kinds)} of {len(KINDS)} kinds: {_listed(kinds)}",
            f"{len(FIELDS & self.signed.keys())} of {len(FIELDS)} fields",
            f"never signed: {', '.join(unused(self.signed)) or 'nothing'}",
        ]


def _listed(counts):
    return ", ".join(f"{name} {times:,}" for name, times in counts.most_common())


def _run(seeds, options):
    coverage, status = Coverage(), 0
    deadline = time.monotonic() + options.minutes * 60
    # A history frees almost nothing before it ends, so one collection after each is enough.
    gc.freeze()
    gc.disable()
    for seed in seeds:
        if options.theme not in (None, theme_of(seed)):
            continue
        names = []
        try:
            scenario = simulate(
                seed, options.steps, checks_each_step=not options.check_at_end, on_step=names.append
            )
        except Exception:
            traceback.print_exc()
            print(f"seed {seed} fails after: {', '.join(names)}")
            print(
                f"replay it with: python -m fuzz.simulate --seed {seed} --steps {options.steps}", flush=True
            )
            status = FAILED
        else:
            coverage.add(scenario, names)
            if coverage.histories % _REPORT_EVERY == 0:
                print(coverage.progress(), flush=True)
        gc.collect()
        if (status and not options.keep_going) or time.monotonic() > deadline:
            break
    print(*coverage.summary(), f"go on with --seed {seed + 1}", sep="\n")
    return status


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzz.simulate", description=__doc__)
    parser.add_argument("--seed", type=int, help="the first seed; by default a new one")
    parser.add_argument(
        "--histories",
        type=int,
        help="how many seeds to run, counting up; by default 1, or no limit with --minutes",
    )
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no history after this long")
    parser.add_argument("--theme", choices=THEMES, help="skip the seeds that have another theme")
    parser.add_argument("--keep-going", action="store_true", help="go on after a history fails")
    parser.add_argument("--steps", type=int, default=STEPS, help="the steps in each history")
    parser.add_argument("--check-at-end", action="store_true", help="skip the checks between steps")
    options = parser.parse_args()
    if options.histories is None and options.minutes == math.inf:
        options.histories = 1
    if options.histories is not None and options.histories < 1:
        parser.error("--histories must be 1 or more")
    if os.environ.get("PYTHONHASHSEED") != "0":
        # A session sends requested bodies in the order of a set, which a replay must repeat.
        os.execve(sys.executable, sys.orig_argv, {**os.environ, "PYTHONHASHSEED": "0"})
    first = Random().getrandbits(32) if options.seed is None else options.seed
    print(f"from seed {first}, {options.steps} steps each", flush=True)
    if not first_release():
        print("no node runs 0.1.0, which this checkout's git history lacks; run `git fetch --unshallow`")
    return _run(itertools.islice(itertools.count(first), options.histories), options)


if __name__ == "__main__":
    sys.exit(main())
