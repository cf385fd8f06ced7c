"""Devices match memories, tell them apart, and anchor them to code. With no judge, any pair may match."""

from hivenode.crdt.anchors.anchor import Anchor
from hivenode.crdt.anchors.bodies import Anchors
from hivenode.crdt.kinds import decode_device_body
from hivenode.crdt.memories.bodies import CLAIM_KINDS, MemoryBody, Recant, Support
from hivenode.crdt.relations import verbs
from hivenode.crdt.relations.bodies import RELATIONS, Relate
from hivenode.crdt.relations.view import RelationLookup, relation_subject, relations_under

_FINGERPRINTED = Anchor(
    path="src/cache.py",
    symbol="Cache.get",
    scheme=2,
    covers="lines",
    line=3,
    lines=2,
    size=40,
    digest=b"digest",
    sketch=b"sketch",
    around=b"around",
    twins=1,
    likeness=1,
)
_ANCHORS = [_FINGERPRINTED, Anchor(path="src/billing.py"), Anchor(path="docs/setup.md")]


def _memories(home):
    return [view for view in home.views() if view.kind in CLAIM_KINDS]


def a_pair(home, random):
    """The ids of two memories, or None if the home has fewer."""
    memories = _memories(home)
    return [view.id for view in random.sample(memories, 2)] if memories[1:] else None


def _last_words(home, memory):
    """By agent, the last thing that this device's seat has said about a memory, read from every entry."""
    replica, view = home.read(), home.view(memory)
    seat = replica.authority.seat
    own = [
        entry
        for entry in filter(replica.counts, replica.entries.under(view.subject) if view else ())
        if not entry.is_act and seat(entry.author).device == seat(home.key).device
        if replica.memory_of(entry) == memory
    ]
    own.sort(key=lambda entry: seat(entry.author).position(entry))
    bodies = (decode_device_body(entry.body) for entry in own)
    return {body.agent: body for body in bodies if isinstance(body, MemoryBody)}


def match(pair, home, random):
    """What a node signs when it finds that its agent has restated a memory."""
    (new, old), agent = random.sample(pair, 2), random.choice(["claude", "codex"])
    with home.write() as replica:
        verbs.relate(
            replica, home.author, Relate(memory=new, other=old, relation="same", matched=True, agent=agent)
        )
        if old in (view.id for view in _memories(home)):
            support = Support(memory=old, restatement=new, agent=agent, channel="sense")
            stated_ms, seat = home.clock() - random.randrange(10**7), replica.authority.seat(home.key).device
            has_stance = (seat, agent) in {(each.device, each.agent) for each in home.view(old).belief.voices}
            has_stance &= not isinstance(_last_words(home, old).get(agent), Recant)
            assert verbs.vouch(replica, home.author, support, stated_ms) != has_stance
            assert has_stance or home.head().time_ms == stated_ms


def state(pair, home, random, relation=None):
    new, old = random.sample(pair, 2)
    relation = relation or random.choice([*RELATIONS, "same", "distinct", "of a later release"])
    with home.write() as replica:
        verbs.relate(replica, home.author, Relate(memory=new, other=old, relation=relation, agent="claude"))


def _take_back(home, replica, memory, restatement):
    """Exactly the voices whose last word was a support for that restatement must recant."""
    words, before = _last_words(home, memory).values(), len(replica.entries)
    verbs.take_back(replica, home.author, memory, restatement)
    assert len(replica.entries) - before == sum(
        getattr(each, "restatement", None) == restatement for each in words
    )


def relate_to_itself(pair, home, random):
    """No verb signs this, and no fold may read it."""
    body = Relate(memory=pair[0], other=pair[0], relation="same", agent="claude")
    with home.write() as replica:
        home.author.append(replica, relation_subject(home.hive.id, pair[0], pair[0]), body)


def undo(pair, home, random):
    """What a node signs when someone has told apart what it matched. Nothing is then left for it to undo."""
    with home.write() as replica:
        seat = replica.authority.seat(home.key).device
        for undone in list(relations_under(replica.views, RelationLookup.UNDONE, seat)):
            _take_back(home, replica, undone.memory, undone.other)
            _take_back(home, replica, undone.other, undone.memory)
            body = Relate(
                memory=undone.memory, other=undone.other, relation=undone.relation, matched=True, agent="cli"
            )
            verbs.relate(replica, home.author, body)


def anchor(pair, home, random):
    view = home.view(random.choice(pair))
    if view and not view.is_hidden:
        anchors = tuple(random.sample(_ANCHORS, random.randint(0, 2)))
        body = Anchors(
            memory=view.id, anchors=anchors, repository=random.choice([None, "app"]), agent="claude"
        )
        with home.write() as replica:
            home.author.append(replica, view.subject, body)


MOVES = [match] * 5 + [state] * 6 + [undo] * 4 + [anchor] * 4 + [relate_to_itself]
