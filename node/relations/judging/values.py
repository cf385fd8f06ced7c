"""Whether two statements give different values: numbers, names or opposites."""

from hivenode.node.relations.judging import lexicon
from hivenode.node.relations.judging.alignment import Alignment, Side
from hivenode.node.relations.judging.reading import Word
from hivenode.node.search.thesaurus import STAND_INS

# No sentence has this many words of its own. The bound keeps lists and junk from taking long.
_COMPARED_WORDS = 25
_NEGATING_SUFFIXES = ("less", "-free")


def has_changed_number(alignment: Alignment) -> bool:
    if not (alignment.new.statement.has_quantity and alignment.old.statement.has_quantity):
        return False
    for new, old in alignment.matched_words:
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
    if not (names := [word for word in side.unmatched if word.is_name]):
        return []
    other_has_own_code = any(word.is_code for word in other.unmatched)
    return [
        word
        for word in names
        if not word.parts <= other.statement.parts or (word.is_code and other_has_own_code)
    ]


def opposites(alignment: Alignment) -> list[tuple[Word, Word]]:
    """The new and old words that are opposites, and are said of the same thing."""
    clauses = {(new.clause, old.clause) for new, old in alignment.matched_words}
    olds = alignment.old.unmatched[:_COMPARED_WORDS]
    # Most words have no listed opposite, and can only be the base of a word such as "unsafe".
    negated_olds = [old for old in olds if _looks_negated(old)]
    return [
        (new, old)
        for new in alignment.new.unmatched[:_COMPARED_WORDS]
        for old in (olds if _may_have_an_opposite(new) else negated_olds)
        if new.is_negated == old.is_negated
        and (new.clause, old.clause) in clauses
        and _are_opposite(new, old)
    ]


def _may_have_an_opposite(word: Word) -> bool:
    is_listed = word.key in STAND_INS or not lexicon.OPPOSITES.keys().isdisjoint(word.parts)
    return is_listed or "-" in word.spelling or _looks_negated(word)


def _looks_negated(word: Word) -> bool:
    return word.spelling.startswith(lexicon.NEGATING_PREFIXES) or word.spelling.endswith(_NEGATING_SUFFIXES)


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
    return prefix in lexicon.NEGATING_PREFIXES or suffix.endswith(_NEGATING_SUFFIXES)


def changed_values(alignment: Alignment, has_opposites: bool) -> set[Word]:
    """The unmatched words of both statements that are numbers, names, denials or opposites."""
    new, old = alignment.new, alignment.old
    return {
        *unmatched_names(new, old),
        *unmatched_names(old, new),
        *([word for pair in opposites(alignment) for word in pair] if has_opposites else ()),
        *[word for word in new.unmatched + old.unmatched if word.quantity or word.is_denial],
    }
