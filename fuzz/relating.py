"""Devices match memories, tell them apart, and anchor them to code. With no judge, any pair may match."""

from hivenode.crdt.anchors.anchor import Anchor
from hivenode.crdt.anchors.bodies import Anchors
from hivenode.crdt.memories.bodies import CLAIM_KINDS, Support
from hivenode.crdt.relations import verbs
from hivenode.crdt.relations.bodies import RELATIONS, Relate
from hivenode.crdt.relations.view import RelationLookup, relations_under


def _memories(home):
    return [view for view in home.views() if view.kind in CLAIM_KINDS]


def a_pair(home, random):
    """The ids of two memories, or None if the home has fewer."""
    memories = _memories(home)
    return [view.id for view in random.sample(memories, 2)] if memories[1:] else None


def match(pair, home, random):
    """What a node signs when it finds that its agent has restated a memory."""
    (new, old), agent = random.sample(pair, 2), random.choice(["claude", "codex"])
    with home.write() as replica:
        verbs.relate(
            replica, home.author, Relate(memory=new, other=old, relation="same", matched=True, agent=agent)
        )
        if old in (view.id for view in _memories(home)):
            support = Support(memory=old, restatement=new, agent=agent, channel="sense")
            verbs.vouch(replica, home.author, support, home.clock() - random.randrange(10**7))


def state(pair, home, random):
    new, old = random.sample(pair, 2)
    relation = random.choice([*RELATIONS, "same", "distinct", "of a later release"])
    with home.write() as replica:
        verbs.relate(replica, home.author, Relate(memory=new, other=old, relation=relation, agent="claude"))


def undo(pair, home, random):
    """What a node signs when someone has told apart what it matched. Nothing is then left for it to undo."""
    with home.write() as replica:
        seat = replica.authority.seat(home.key).device
        for undone in list(relations_under(replica.views, RelationLookup.UNDONE, seat)):
            verbs.take_back(replica, home.author, undone.memory, undone.other)
            verbs.take_back(replica, home.author, undone.other, undone.memory)
            body = Relate(
                memory=undone.memory, other=undone.other, relation=undone.relation, matched=True, agent="cli"
            )
            verbs.relate(replica, home.author, body)


def anchor(pair, home, random):
    view = home.view(random.choice(pair))
    if view and not view.is_hidden:
        paths = random.sample(["src/cache.py", "src/billing.py", "docs/setup.md"], random.randint(0, 2))
        body = Anchors(memory=view.id, anchors=tuple(Anchor(path=path) for path in paths), agent="claude")
        with home.write() as replica:
            home.author.append(replica, view.subject, body)


MOVES = [match, match, state, state, state, undo, anchor]
