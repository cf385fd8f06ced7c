"""Which relation stands between each pair of memories, as `docs/relations.md` words it."""

from collections import defaultdict

from hivenode.crdt.relations.bodies import Relate

_MOST_CAUTIOUS_FIRST = [
    "contradicts",
    "replaces",
    "distinct",
    "extends",
    "supports",
    "of a later release",
    "same",
]


def judge_relations(government):
    """By the pair's subject: the relation, whether it is confirmed, and the devices that last said `same`."""
    said = defaultdict(list)
    for entry, body in government.read(Relate):
        if body.memory != body.other:
            said[entry.subject].append((entry, body))
    return {subject: _standing(government, words) for subject, words in said.items()}


def _standing(government, words):
    confirmed = [(entry, body) for entry, body in words if not body.matched]
    last = {government.seat(entry.author): (entry, body) for entry, body in confirmed or words}.values()
    unanswered = [
        body
        for entry, body in last
        if not any(other is not entry and government.saw(theirs, entry) for other, theirs in last)
    ]
    relations = [body.relation for body in unanswered or [body for _, body in last]]
    last_words = {government.seat(entry.author): body.relation for entry, body in words}
    matched_on = {seat for seat, relation in last_words.items() if relation == "same"}
    return min(relations, key=_MOST_CAUTIOUS_FIRST.index), bool(confirmed), matched_on
