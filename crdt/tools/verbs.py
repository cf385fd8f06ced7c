"""Making and withdrawing a tool's link."""

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.tools.bodies import Link
from hivenode.crdt.tools.view import LinkLookup, LinkView, link_at, link_subject, links_under
from hivenode.crdt.views.authoring import Author
from hivenode.crdt.views.replica import Replica


def write_link(replica: Replica, author: Author, body: Link) -> LinkView | None:
    """Make or withdraw a link, unless that changes nothing. Returns the link, if there is or was one."""
    if body.memory == body.other:
        raise HivenodeError("invalid", "both ids name one memory; give two different memories")
    subject = link_subject(replica.hive.id, body.memory, body.other, body.agent, body.name)
    before = link_at(replica.views, subject)
    if not (before or body.withdraws):
        _require_room(replica, body)
    if bool(before) == body.withdraws:
        author.append(replica, subject, body)
    return before or link_at(replica.views, subject)


def _require_room(replica: Replica, body: Link) -> None:
    """A link to a hidden memory takes no room, since its tool can neither see nor withdraw it."""
    leaving = links_under(replica.views, LinkLookup.FROM, body.memory.hex())
    ends = (replica.views.get(each.other) for each in leaving if each.tool == body.agent)
    if sum(not end.is_hidden for end in ends if end) >= limits.TOOL_LINKS:
        raise HivenodeError(
            "quota",
            f"{body.agent} has {limits.TOOL_LINKS} links from that memory already; withdraw one first",
        )
