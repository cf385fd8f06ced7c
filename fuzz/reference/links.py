"""Which of the tools' links stand, as `docs/programs.md` words it."""

from hivenode.crdt.tools.bodies import Link


def judge_links(government):
    """Each link that stands, as its source, target, tool and name."""
    links = [(entry, body) for entry, body in government.read(Link) if body.memory != body.other]
    last = {(entry.subject, government.seat(entry.author)): (entry, body) for entry, body in links}
    return {
        (body.memory, body.other, body.agent, body.name)
        for entry, body in last.values()
        if not body.withdraws
        and not any(
            theirs.withdraws and other.subject == entry.subject and government.saw(theirs, entry)
            for other, theirs in last.values()
        )
    }
