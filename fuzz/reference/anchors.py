"""Which anchors a memory carries, as `docs/anchors.md` words it."""

from hivenode.crdt.anchors.bodies import Anchors

_MOST_SETS = 4


def judge_anchors(government, subject, memory, argument):
    """The repository and the anchors of each set, newest first."""
    last = {
        government.seat(entry.author): (entry, body)
        for entry, body in government.read(Anchors)
        if (entry.subject, body.memory) == (subject, memory) and argument.kind != "task"
    }
    backers = {seat for seat, _ in argument.standing} or last.keys()
    counted = sorted(
        (last[seat] for seat in backers & last.keys()), key=lambda pair: (pair[0].time_ms, pair[0].id)
    )
    return list(dict.fromkeys((body.repository, body.anchors) for _, body in reversed(counted)))[:_MOST_SETS]
