"""The fuzzers replay the same histories, quickly. `--hypothesis-profile long` looks for new ones."""

from hypothesis import HealthCheck, settings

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
