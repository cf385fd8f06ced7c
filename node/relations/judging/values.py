"""Whether two statements give different values: numbers, names or opposites."""

from hivenode.node.relations.judging import lexicon
from hivenode.node.relations.judging.alignment import Alignment, Side
from hivenode.node.relations.judging.reading import Word
from hivenode.node.search.thesaurus import STAND_INS

# No sentence has this many words of its own. The bound keeps lists and junk from taking long.
_COMPARED_WORDS = 25


def has_changed_number(alignment: Alignment) -> bool:
    for new, old in alignment.matched_words():
        # "Timeout: 4" may mean "4 seconds", but "4 jobs" cannot.
        if _counts_a_noun(new, alignment.new, old) or _counts_a_noun(old, alignment.old, new):
            return True
    news, olds = (
        [w.quantity for w in side.unmatched if w.quantity] for side in (alignment.new, alignment.old)
    )
    return any(
        one.unit == other.unit or not (one.is_implied or other.is_implied) for one in news for other in olds
    )


def _counts_a_noun(word: Word, side: Side, counterpart: Word) -> bool:
    if not (word.quantity and counterpart.quantity and counterpart.quantity.unit) or word.quantity.unit:
        return False
    following = side.words[side.words.index(word) + 1 :][:1]
    return any(not noun.after and noun.key[0] != counterpart.quantity.unit[0] for noun in following)


def unmatched_names(side: Side, other: Side) -> list[Word]:
    """The names that the other statement lacks. It may spell one out, as "retry count" does `retry_count`."""
    other_parts = {part for word in other.words for part in word.parts}
    other_has_own_code = any(word.is_code for word in other.unmatched)
    return [
        word
        for word in side.unmatched
        if word.is_name and (not word.parts <= other_parts or (word.is_code and other_has_own_code))
    ]


def opposites(alignment: Alignment) -> list[tuple[Word, Word]]:
    """The new and old words that are opposites, and are said of the same thing."""
    clauses = {(new.clause, old.clause) for new, old in alignment.matched_words()}
    return [
        (new, old)
        for new in alignment.new.unmatched[:_COMPARED_WORDS]
        for old in alignment.old.unmatched[:_COMPARED_WORDS]
        if new.is_negated == old.is_negated
        and (new.clause, old.clause) in clauses
        and _are_opposite(new, old)
    ]


def _are_opposite(one: Word, other: Word) -> bool:
    if "-" in one.spelling and "-" in other.spelling and one.parts & other.parts:
        # These are alternatives of one kind, such as "big-endian" and "little-endian".
        return True
    return (
        any(other.parts & lexicon.OPPOSITES.get(part, set()) for part in one.parts - other.parts)
        or are_rivals(one, other)
        or _is_negated_form(one, other)
        or _is_negated_form(other, one)
    )


def are_rivals(one: Word, other: Word) -> bool:
    """Whether the thesaurus lists them as two things of one sort, as it does npm and pnpm."""
    ones, others = STAND_INS.get(one.key, {}).keys(), STAND_INS.get(other.key, {}).keys()
    return bool(ones and others) and (ones <= others or others <= ones)


def _is_negated_form(word: Word, base: Word) -> bool:
    if len(base.key) < 4 or base.key not in word.spelling:
        return False
    prefix, _, suffix = word.spelling.partition(base.key)
    return prefix in lexicon.NEGATING_PREFIXES or suffix.endswith(("less", "-free"))


def changed_values(alignment: Alignment) -> set[Word]:
    """The unmatched words of both statements that are numbers, names, denials or opposites."""
    new, old = alignment.new, alignment.old
    return {
        *unmatched_names(new, old),
        *unmatched_names(old, new),
        *(word for pair in opposites(alignment) for word in pair),
        *(word for word in new.unmatched + old.unmatched if word.quantity or word.is_denial),
    }
