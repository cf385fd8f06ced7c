"""What a device can say about a pair of memories, and the support that a restatement gives.

A restatement is a memory of its own. It counts for the memory that it restates through an ordinary `Support`,
which its writer's device signs for the same voice and channel. So a release that knows nothing of relations
works out the same confidence. The support names the restatement, which lets `take_back` find it again.
"""

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.body import DeviceBody
from hivenode.crdt.memories.bodies import MemoryBody, Recant, Support
from hivenode.crdt.relations.bodies import Relate
from hivenode.crdt.relations.view import relation_between, relation_subject
from hivenode.crdt.views.authoring import Author
from hivenode.crdt.views.replica import Replica
from hivenode.crdt.views.view import MemoryView
from hivenode.crdt.views.visibility import visible


def relate(replica: Replica, author: Author, body: Relate) -> None:
    """Write a relation, unless this device has said as much and it still stands."""
    if body.memory == body.other:
        raise HivenodeError("invalid", "both ids name one memory; give two different memories")
    standing = relation_between(replica.views, replica.hive.id, body.memory, body.other)
    if standing and standing.relation == body.relation and (standing.is_confirmed or body.matched):
        is_matched_here = replica.authority.seat(author.key).device in standing.matched_on
        has_direction = body.relation not in ("same", "distinct", "contradicts")
        if is_matched_here == (body.relation == "same") and (
            standing.memory == body.memory or not has_direction
        ):
            return
    author.append(replica, relation_subject(replica.hive.id, body.memory, body.other), body)


def vouch(replica: Replica, author: Author, support: Support, stated_ms: int) -> bool:
    """Sign the support that a restatement gives, and return whether it was signed.

    It is dated when the restatement was stated, so a match that is found months later makes nothing fresher.
    A voice that already has a stance keeps it: repeating itself in other words gains it nothing.
    """
    view, device = visible(replica, support.memory), replica.authority.seat(author.key).device
    own = [voice for voice in view.belief.voices if (voice.device, voice.agent) == (device, support.agent)]
    if own and not isinstance(_last_words(replica, device, view).get(support.agent), Recant):
        return False
    author.append(replica, view.subject, support, time_ms=stated_ms)
    return True


def take_back(replica: Replica, author: Author, memory: bytes, restatement: bytes) -> None:
    """Recant the support that this device gave a memory because of a restatement.

    A voice that has since spoken about the memory itself keeps its stance.
    """
    view = replica.views.get(memory)
    if view is None:
        return
    for agent, body in _last_words(replica, replica.authority.seat(author.key).device, view).items():
        if isinstance(body, Support) and body.restatement == restatement:
            author.append(replica, view.subject, Recant(memory=memory, agent=agent))


def _last_words(replica: Replica, device: bytes, view: MemoryView) -> dict[str, DeviceBody]:
    """The last thing that each agent on a device said about a memory."""
    authority, kinds = replica.authority, replica.hive.kinds
    own = [
        entry
        for entry in replica.kept(view.subject, only=[view.id])
        if not entry.is_act and authority.seat(entry.author).device == device
        if replica.memory_of(entry) == view.id
    ]
    own.sort(key=lambda entry: authority.seat(entry.author).position(entry))
    bodies = (kinds.decode_device_body(entry.body) for entry in own)
    return {body.agent: body for body in bodies if isinstance(body, MemoryBody)}
