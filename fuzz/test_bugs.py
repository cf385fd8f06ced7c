"""Planting the bugs takes too long for every commit, but a patch that has gone stale can be seen at once."""

import pytest

from fuzz.bugs import BUGS
from fuzz.plant import CHECKOUT


@pytest.mark.parametrize("bug", BUGS, ids=lambda bug: bug.name)
def test_the_patch_still_applies(bug):
    compile(bug.planted_in((CHECKOUT / "crdt" / bug.path).read_text()), bug.path, "exec")
