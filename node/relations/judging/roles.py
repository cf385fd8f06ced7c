"""Whether two things have changed places, as in "A calls B" and "B calls A"."""

from itertools import combinations

from hivenode.node.relations.judging.alignment import Alignment
from hivenode.node.relations.judging.reading import Word

_SYMMETRIC_LINKS = ("and", "or", ",", "is", "are")
_OPPOSITE_LINKS = ({"to", "from"}, {"into", "from"})
# For each word that orders two events, whether the clause that it opens comes first in time.
_OPENS_EARLIER = {"after": True, "once": True, "before": False, "then": False}
_EXCHANGE_WORDS = 8


def has_swapped_roles(alignment: Alignment) -> bool:
    return (
        _turns_on_a_word(alignment)
        or (not alignment.keeps_order and _exchanges_two_words(alignment))
        or _takes_over_a_clause(alignment)
        or _reverses_time(alignment)
        or any({new.after, old.after} in _OPPOSITE_LINKS for new, old in alignment.matched_words)
    )


def _turns_on_a_word(alignment: Alignment) -> bool:
    """Whether what comes before some word in each statement comes straight after it in the other."""
    new, old = alignment.new.words, alignment.old.words
    in_old = dict(alignment.pairs)
    in_new = {old_at: new_at for new_at, old_at in alignment.pairs}
    for at, old_at in alignment.pairs:
        if not (at and old_at and at + 1 in in_old and old_at + 1 in in_new):
            continue
        one, other = new[at + 1], old[old_at + 1]
        one_in_old, other_in_new = in_old[at + 1], in_new[old_at + 1]
        # "A calls B" has the order of "A is called by B", and the opposite sense.
        if one_in_old == old_at + 1 and {one.after, other.after} == {"by", ""}:
            return True
        crosses = one_in_old < old_at and other_in_new < at
        is_local = old[one_in_old].clause == other.clause and new[other_in_new].clause == one.clause
        if crosses and is_local and one.after == other.after and one.after not in _SYMMETRIC_LINKS:
            return True
    return False


def _exchanges_two_words(alignment: Alignment) -> bool:
    """Whether two words stand at opposite ends of the same words, as 5 and 30 may in "5 idle, 30 busy"."""
    for (first, old_of_first), (last, old_of_last) in combinations(alignment.pairs, 2):
        if old_of_first > old_of_last and last - first <= _EXCHANGE_WORDS:
            between = _between(alignment.new.words, first, last)
            is_symmetric = len(between) == 1 and between[0] in ("", *_SYMMETRIC_LINKS)
            if not is_symmetric and between == _between(alignment.old.words, old_of_last, old_of_first):
                return True
    return False


def _takes_over_a_clause(alignment: Alignment) -> bool:
    """Whether each statement's first word leads a later clause of the other, and it is the same clause."""
    new, old = alignment.new.words, alignment.old.words
    in_old = dict(alignment.pairs)
    old_at, new_at = in_old.get(0), next((at for at, old_at in alignment.pairs if old_at == 0), None)
    if not old_at or not new_at or in_old.get(new_at + 1) != old_at + 1:
        return False
    return new[new_at].after == old[old_at].after and new[new_at + 1].after == old[old_at + 1].after


def _between(words: list[Word], first: int, last: int) -> list[str]:
    inner = [each for word in words[first + 1 : last] for each in (word.after, word.key)]
    return [*inner, words[last].after]


def _reverses_time(alignment: Alignment) -> bool:
    """Whether one says "A before B", and the other "B, then A" or "A after B"."""
    if not (new := _comes_first(alignment.new.words)):
        return False
    old = _comes_first(alignment.old.words)
    both = [(new[at], old[old_at]) for at, old_at in alignment.pairs if at in new and old_at in old]
    return (True, False) in both and (False, True) in both and len(set(both)) < 4


def _comes_first(words: list[Word]) -> dict[int, bool]:
    """For each word of the first sentence that orders two events, whether it belongs to the earlier one."""
    for at, marker in enumerate(words):
        name = marker.after if marker.after in _OPENS_EARLIER else marker.spelling
        if name in _OPENS_EARLIER and not marker.is_negated:
            return {
                place: (place >= at and word.clause == marker.clause) == _OPENS_EARLIER[name]
                for place, word in enumerate(words)
                if word.sentence == marker.sentence and word.spelling != name
            }
    return {}
