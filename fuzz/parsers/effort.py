"""How many examples these tests try. The tests are many, so `make test` gives each only a few."""

from hypothesis import settings

IS_QUICK = settings().derandomize
EXAMPLES = 6 if IS_QUICK else settings().max_examples // 3
each_test = settings(max_examples=EXAMPLES)
