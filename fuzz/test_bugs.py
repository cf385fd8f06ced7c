"""The simulator can fail. Every run plants a sample of the bugs, and `make fuzz-bugs` plants them all."""

import pytest

from fuzz.bugs import BUGS
from fuzz.plant import CHECKOUT, catch
from fuzz.test_convergence import FIXED_SEEDS
from tests.releases.conftest import require_history


@pytest.mark.parametrize("bug", BUGS, ids=lambda bug: bug.name)
def test_the_patch_still_applies(bug):
    compile(bug.planted_in((CHECKOUT / "crdt" / bug.path).read_text()), bug.path, "exec")


@pytest.mark.parametrize("bug", [bug for bug in BUGS if bug.is_sampled], ids=lambda bug: bug.name)
def test_the_fixed_seeds_catch_it(bug):
    """`test_convergence.py` shows that the same seeds hold with no bug."""
    require_history()
    assert catch(bug, FIXED_SEEDS)
