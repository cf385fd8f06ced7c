"""The newest frozen release holds everything that today's code writes, so that no later one can forget it."""

import zipfile
from pathlib import Path

from fuzz.census import census, unused
from hivenode.node.home.layout import Home
from tests.frozen.stores import FOLDER, FROZEN, HOME, thaw
from tests.harness import Device, edit_store

ARCHIVE = FOLDER / FROZEN[-1] / HOME
REMEDY = "add it to tests/frozen/story.py or furnishing.py, and run `python -m tests.frozen.freeze`"

UNUSED_FIELDS = {
    # No release writes any but the default.
    "Anchor.scheme",
    # These are as old as 0.1.0, and the story has no reinstall, recovery, reversal or erased note.
    *("admit.replaces", "grant.repeats", "claim.reverses", "edit.generation", "edit.is_snapshot"),
}
NOT_KEPT = {
    # No later start has to read these.
    *("api.json", "node.lock", "start.lock", "node.log", "node.out"),
    *("snapshots", "stand-in", "hives/restored"),
    # It is the older half of `events.jsonl`, in the same format.
    "events.1.jsonl",
    # Only a download writes it.
    "model.json",
}


def test_it_has_every_kind_and_field(tmp_path):
    device = thaw(ARCHIVE, Device(tmp_path / "desk"))
    bodies = edit_store(device, lambda replica: [entry.body for _, entry in replica.entries.after(None)])
    assert set(unused(census(bodies))) == UNUSED_FIELDS, REMEDY


def test_it_has_every_file_of_a_home():
    home = Home("/home")
    parts = [
        part for value in vars(home).values() for part in (value if isinstance(value, tuple) else [value])
    ]
    with zipfile.ZipFile(ARCHIVE) as archive:
        frozen = {str(path) for name in map(Path, archive.namelist()) for path in (name, *name.parents)}
    assert {str(part.relative_to(home.path)) for part in parts} - frozen == NOT_KEPT, REMEDY
