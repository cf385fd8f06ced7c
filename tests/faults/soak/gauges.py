"""What the soak measures of a node, and how much each measure may grow."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hivenode.node import limits
from hivenode.node.events.journal import FILE_BYTES
from tests.faults.checkups import ask_each_hive
from tests.faults.processes import children_of, status_of
from tests.faults.soak.traffic import ARCHIVE_MEGABYTES

_ACTIVITY_RECORDS = limits.ACTIVITY_RECORDS + limits.ACTIVITY_USES
# The most bytes that the files under each name may ever take together.
_BOUNDED_FILES = {
    "activity.jsonl": 2 * _ACTIVITY_RECORDS * 500,
    "events": 2 * FILE_BYTES,
    "node.log": 4 * (2 << 20),
    "node.out": 10_000,
    "presence.json": 300_000,
    "conversations": 1.5 * ARCHIVE_MEGABYTES * 10**6,
    "passages": 10 * ARCHIVE_MEGABYTES * 10**6,
}


class Sample(NamedTuple):
    memory_kb: int = 0
    descriptors: int = 0
    threads: int = 0
    children: int = 0
    # These two leave out the files that have a bound of their own.
    files: int = 0
    home_kb: int = 0
    # What the node has been asked to keep, which is what explains growth.
    entries: int = 0
    activity_records: int = 0


def sample(device):
    """Measure a node, and require that its bounded files are within their bounds."""
    pid, sizes, others = device.pid, dict.fromkeys(_BOUNDED_FILES, 0), []
    for top, _, names in os.walk(device.path):
        for file in (Path(top, name) for name in names):
            with suppress(FileNotFoundError):
                size, first = file.stat().st_size, file.relative_to(device.path).parts[0]
                if bounded := next(filter(first.startswith, _BOUNDED_FILES), None):
                    sizes[bounded] += size
                else:
                    others.append(size)
    too_large = {name: size for name, size in sizes.items() if size > _BOUNDED_FILES[name]}
    assert not too_large, f"{device.name} has files past their bounds: {too_large}"
    status, records = status_of(pid), 0
    with suppress(FileNotFoundError):
        records = device.home.activity_file.read_bytes().count(b"\n")
    return Sample(
        memory_kb=status["RssAnon"] + status["VmSwap"],
        descriptors=len(list(Path(f"/proc/{pid}/fd").iterdir())),
        threads=status["Threads"],
        children=len(children_of(pid)),
        files=len(others),
        home_kb=sum(others) // 1_000,
        entries=sum(each["entries"] for each in ask_each_hive(device, "status")),
        activity_records=min(records, _ACTIVITY_RECORDS),
    )


def floors(samples):
    """The least of each measure just after the warm-up, which is the first third, and at the end.

    Work that is under way only adds to a measure, so the least in a stretch of time is what stays.
    """
    sixth = len(samples) // 6
    return [
        Sample(*map(min, zip(*some, strict=True)))
        for some in (samples[2 * sixth : 3 * sixth], samples[-sixth:])
    ]


def allowed_growth(before, after):
    entries, records = after.entries - before.entries, after.activity_records - before.activity_records
    return {
        # The allocator and the caches of words take the fixed part.
        "memory_kb": 5_000 + entries + records,
        "descriptors": 4,
        # Pools start their threads as they are first needed.
        "threads": 4,
        "children": 0,
        "files": 20 + entries // 500,
        "home_kb": 2_000 + 5 * entries,
    }


def excesses(samples):
    """The names of the measures that have grown by more than the stored data explains."""
    before, after = floors(samples)
    allowed = allowed_growth(before, after)
    return [name for name, most in allowed.items() if getattr(after, name) - getattr(before, name) > most]
