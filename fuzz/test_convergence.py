"""Histories keep the promises of `scenario` and `healing`.

The simulator draws them from a seed. Hypothesis draws the same steps, and shrinks a history that fails.
"""

import re
import subprocess
import sys

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from fuzz.healing import heal
from fuzz.scenario import Scenario
from fuzz.simulate import simulate
from fuzz.steps import WEIGHTS
from tests.releases.commits import CHECKOUT
from tests.releases.conftest import require_history

FIXED_SEEDS = 40

steps = st.sampled_from([step for step, weight in WEIGHTS.items() for _ in range(weight)])


class Convergence(RuleBasedStateMachine):
    scenario = None

    @initialize(random=st.randoms(note_method_calls=True))
    def found(self, random):
        self.scenario = Scenario(random)

    @rule(step=steps, random=st.randoms(note_method_calls=True))
    def take(self, step, random):
        step(self.scenario, random)

    @invariant()
    def each_replica_is_sound(self):
        self.scenario.check()

    def teardown(self):
        # Healing after a failed step would bury that failure under its consequences.
        if self.scenario and sys.exception() is None:
            heal(self.scenario)


TestConvergence = Convergence.TestCase
TestConvergence.settings = settings(max_examples=settings().max_examples // 5)


def run_simulator(*options):
    command = [sys.executable, "-m", "fuzz.simulate", *map(str, options)]
    done = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_seeded_histories_hold_and_sign_every_kind_and_field():
    require_history()
    summary = run_simulator("--seed", 0, "--histories", FIXED_SEEDS)
    assert "never signed: nothing" in summary, summary
    # That is, with both 0.1.0 nodes and two hives.
    assert int(re.search(r"with both (\d+)", summary)[1]) > FIXED_SEEDS / 2


def test_a_run_ends_when_its_time_is_up_and_says_where_to_go_on():
    summary = run_simulator("--seed", 5, "--steps", 2, "--minutes", 0)
    assert "1 histories hold: 2 steps" in summary and summary.endswith("go on with --seed 6\n")


def test_a_seed_replays_its_history():
    one, other = ([home.digests() for home in simulate(7).homes] for _ in range(2))
    assert one == other
