"""Whether one statement denies what the other affirms."""

from hivenode.node.relations.judging import lexicon
from hivenode.node.relations.judging.alignment import Alignment, Side
from hivenode.node.relations.judging.reading import Word


def flipped_words(alignment: Alignment) -> list[tuple[Word, Word]]:
    """The matched words that one statement affirms and the other denies."""
    if not (alignment.new.statement.negations or alignment.old.statement.negations):
        return []
    in_new = {(word.key, word.is_denied) for word in alignment.new.words}
    in_old = {(word.key, word.is_denied) for word in alignment.old.words}
    # A word that a statement has twice, once affirmed and once denied, agrees with either.
    return [
        (new, old)
        for new, old in alignment.matched_words
        if (old.key, new.is_denied) not in in_old and (new.key, old.is_denied) not in in_new
    ]


def differs_in_negation(alignment: Alignment) -> bool:
    new, old = alignment.new, alignment.old
    if not (new.statement.negations or old.statement.negations):
        return False
    flipped = [
        (one, other)
        for one, other in flipped_words(alignment)
        if not (
            _has_counterpart(new, one, old, other)
            if one.is_denied
            else _has_counterpart(old, other, new, one)
        )
    ]
    if not alignment.is_near_copy and (_is_requirement(new, old) or _is_requirement(old, new)):
        return False
    # The word just after a negation is what it denies. The rest of its clause may only be the setting.
    is_head = any("not" in (one.after, other.after) for one, other in flipped)
    if not is_head and new.statement.negations == old.statement.negations and _deny_one_word(alignment):
        # Only the setting has moved, as in "In tests, flags are off" and "Flags are off in tests".
        return False
    return bool(flipped) and (is_head or alignment.is_near_copy or len(flipped) >= len(alignment.pairs) / 2)


def _deny_one_word(alignment: Alignment) -> bool:
    return any(
        (one.is_denial and other.is_denial) or one.after == other.after == "not"
        for one, other in alignment.matched_words
    )


def may_differ_in_negation(alignment: Alignment) -> bool:
    """A wider test, which is enough to rule out a restatement, and too little to suspect a contradiction."""
    new, old = alignment.new, alignment.old
    if not (new.statement.negations or old.statement.negations):
        return False
    if new.statement.negations and not _has_any_negative(old) and not _is_requirement(new, old):
        return True
    denies_shared_word = any(
        other.is_negated and other.after == "not" for _, other in alignment.matched_words
    )
    if denies_shared_word and not _has_any_negative(new):
        return True
    # "404, not 403" rules out a value, which the other statement gives.
    if any(
        other.after == "not"
        and (other.is_count or other.is_name)
        and not one.is_denied
        and not new.statement.negations
        for one, other in alignment.matched_words
    ):
        return True
    # The very word that one denies stands affirmed in the other, with nothing negative in its clause.
    return any(
        denied.after == "not"
        and not _is_requirement(denying, affirming)
        and not any(
            _is_negative_word(word) and word.clause == affirmed.clause for word in affirming.unmatched
        )
        for one, other in flipped_words(alignment)
        for denying, denied, affirming, affirmed in ((new, one, old, other), (old, other, new, one))
    )


def _has_any_negative(side: Side) -> bool:
    return is_negative(side) or any(map(_is_negative_word, side.words))


def _has_counterpart(denying: Side, denied: Word, affirming: Side, affirmed: Word) -> bool:
    """Whether the other statement says it with a negative word, as "keep out of" says "never in"."""
    if any(_is_negative_word(word) and word.clause == denied.clause for word in denying.unmatched):
        # "Does not block" is no negative, so "fails" is not its counterpart.
        return False
    return any(_is_negative_word(word) and word.sentence == affirmed.sentence for word in affirming.unmatched)


def _is_negative_word(word: Word) -> bool:
    is_un_word = word.spelling.startswith("un") and not word.spelling.startswith(("uni", "under"))
    return is_un_word or word.key in lexicon.NEGATIVE_WORDS


def _is_requirement(denying: Side, affirming: Side) -> bool:
    """Whether a negation only sets a condition, as "not until the tests pass" says "after they pass"."""
    conditions = lexicon.CONDITIONS_OF_DENIAL.intersection(denying.statement.tokens)
    is_conditional = bool(conditions) and conditions.isdisjoint(affirming.statement.tokens)
    # A lone "without" is the negation itself, and no condition on one.
    return is_conditional and denying.statement.negations > ("without" in conditions)


def is_negative(side: Side) -> bool:
    """Whether a statement denies, warns or tells of trouble anywhere."""
    return side.statement.negations > 0 or not side.statement.keys.isdisjoint(lexicon.TROUBLE_WORDS)


def has_given_up(side: Side) -> bool:
    """Whether a statement tells of a dead end, which a rewording may well put as a change."""
    return not side.statement.keys.isdisjoint(lexicon.GIVING_UP_WORDS)


def differs_in_stance(alignment: Alignment) -> bool:
    """Whether the old statement tells of trouble or of giving up, and the new one of none."""
    new, old = alignment.new, alignment.old
    if not (is_negative(old) or has_given_up(old)):
        return False
    # "Until it is fixed" does not say that it is fixed.
    conditions = {word.clause for word in old.words if word.after in lexicon.CONDITIONS}
    said = {word.spelling for word in old.words if word.clause not in conditions}
    if any(word.spelling in lexicon.ALL_CLEAR_WORDS - said and not word.is_negated for word in new.words):
        return is_negative(old)
    if _has_any_negative(new):
        return False
    # Advice may be repeated without its warning, which comes after "or" or "otherwise".
    warnings = {word.clause for word in old.words if word.after in ("or", "otherwise")}
    return any(
        word.key in lexicon.TROUBLE_WORDS or word.key in lexicon.GIVING_UP_WORDS
        for word in old.unmatched
        if word.sentence == old.main_sentence and not word.is_negated and word.clause not in warnings
    )
