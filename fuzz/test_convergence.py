"""Histories keep the promises of `scenario` and `healing`.

The simulator draws them from a seed. Hypothesis draws the same steps, and shrinks a history that fails.
"""

import sys

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from fuzz.healing import heal
from fuzz.scenario import Scenario
from fuzz.simulate import simulate
from fuzz.steps import WEIGHTS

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


@pytest.mark.parametrize("first_seed", range(0, FIXED_SEEDS, 10))
def test_seeded_histories(first_seed):
    for seed in range(first_seed, first_seed + 10):
        simulate(seed)


def test_a_seed_replays_its_history():
    one, other = ([home.digests() for home in simulate(7).homes] for _ in range(2))
    assert one == other
