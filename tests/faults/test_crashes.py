"""`kill -9` in the middle of each operation of `kills/scenes.py`. `make crashes` makes 1,000 kills."""

import os
import random
import sys
import time

import pytest

from hivenode.node.home.files import DRAFT_PREFIX
from tests.faults.kills.scenes import SCENES

KILLS = int(os.environ.get("KILLS", "12"))
# The seed chooses victims and moments. What a node is doing at such a moment still varies from run to run.
SEED = os.environ.get("SEED", "0")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
@pytest.mark.timeout(120 + 10 * KILLS)
@pytest.mark.parametrize("operation", SCENES)
def test_a_kill_breaks_no_promise(operation, desk, new_device):
    scene, began = SCENES[operation](desk, new_device, random.Random(SEED)), time.monotonic()
    kills = len(range(list(SCENES).index(operation), KILLS, len(SCENES)))
    inside = sum(scene.kill_once() for _ in range(kills))
    print(f"\n{operation}: {kills} kills, {inside} inside the operation, {time.monotonic() - began:.0f} s")
    # A long run whose kills mostly miss would prove nothing.
    assert kills < 50 or inside > kills / 2


def test_a_node_that_starts_deletes_the_drafts_that_a_kill_left(desk):
    desk.kill()
    drafts = [folder / f"{DRAFT_PREFIX}0" for folder in (desk.home.hives_folder, desk.home.tools_folder)]
    for draft in drafts:
        draft.parent.mkdir()
        draft.write_text("half of something")
    assert desk.start().holders("half of something") == []
