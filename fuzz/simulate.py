"""Run seeded histories: `python -m fuzz.simulate --seed 7` replays one, and `--histories` runs many."""

import argparse
import os
import sys
import time
import traceback
from collections import Counter
from random import Random

from fuzz.caches import cached_decoding, remembered_signatures
from fuzz.healing import heal
from fuzz.scenario import Scenario
from fuzz.steps import WEIGHTS

STEPS = 30
FAILED = 3  # An exit status that Python itself never gives.
_REPORT_EVERY = 5_000


def simulate(seed, steps=STEPS, *, checks_each_step=True, on_step=lambda name: None):
    """Raises if a promise is broken."""
    random = Random(seed)
    with remembered_signatures(), cached_decoding():
        scenario = Scenario(random)
        for step in random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=steps):
            on_step(step.__name__)
            step(scenario, random)
            if checks_each_step:
                scenario.check()
        heal(scenario)
    return scenario


def _run(seeds, steps, checks_each_step):
    taken, entries = Counter(), 0
    for count, seed in enumerate(seeds, 1):
        names = []
        try:
            scenario = simulate(seed, steps, checks_each_step=checks_each_step, on_step=names.append)
        except Exception:
            traceback.print_exc()
            print(f"seed {seed} fails after: {', '.join(names)}")
            print(f"replay it with: python -m fuzz.simulate --seed {seed} --steps {steps}")
            return FAILED
        taken.update(names)
        entries += len(scenario.bodies)
        if count % _REPORT_EVERY == 0 or count == len(seeds):
            seconds = time.process_time()
            print(f"{count:,} histories hold: {entries:,} writes, {seconds:.0f} s of CPU", flush=True)
    print(", ".join(f"{name} {times:,}" for name, times in taken.most_common()))
    return 0


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzz.simulate", description=__doc__)
    parser.add_argument("--seed", type=int, help="the first seed; by default a new one")
    parser.add_argument("--histories", type=int, default=1, help="how many seeds to run, counting up")
    parser.add_argument("--steps", type=int, default=STEPS, help="the steps in each history")
    parser.add_argument("--check-at-end", action="store_true", help="skip the checks between steps")
    options = parser.parse_args()
    if os.environ.get("PYTHONHASHSEED") != "0":
        # A session sends requested bodies in the order of a set, which a replay must repeat.
        os.execve(sys.executable, sys.orig_argv, {**os.environ, "PYTHONHASHSEED": "0"})
    first = Random().getrandbits(32) if options.seed is None else options.seed
    print(f"from seed {first}, {options.steps} steps each", flush=True)
    return _run(range(first, first + options.histories), options.steps, not options.check_at_end)


if __name__ == "__main__":
    sys.exit(main())
