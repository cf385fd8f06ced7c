"""The fuzzers replay the same histories, quickly. `--hypothesis-profile long` looks for new ones."""

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("fuzz.checks", "fuzz.healing", "fuzz.scenario")

settings.register_profile(
    "quick",
    max_examples=100,
    stateful_step_count=40,
    derandomize=True,
    deadline=None,
    print_blob=True,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=3_000, stateful_step_count=80, derandomize=False
)
settings.load_profile("quick")
