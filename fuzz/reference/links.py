"""Which of the tools' links stand, as `docs/programs.md` words it."""

from hivenode.crdt.kinds import decode_device_body
from hivenode.crdt.tools.bodies import Link


def judge_links(government):
    """Each link that stands, as its source, target, tool and name."""
    last = {}
    for entry in sorted(government.entries.values(), key=government.order):
        is_read = not entry.is_act and government.counts(entry) and not government.erases(entry)
        if is_read and isinstance(body := decode_device_body(entry.body), Link):
            last[entry.subject, government.seat(entry.author)] = entry, body
    return {
        (body.memory, body.other, body.agent, body.name)
        for entry, body in last.values()
        if not body.withdraws
        and not any(
            theirs.withdraws and other.subject == entry.subject and government.saw(theirs, entry)
            for other, theirs in last.values()
        )
    }
