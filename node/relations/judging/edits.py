"""Changes that are no rewording: a qualifier, a further fact, or one word put in place of another."""

from itertools import pairwise

from hivenode.node.relations.judging import lexicon
from hivenode.node.relations.judging.alignment import Alignment, Side
from hivenode.node.relations.judging.reading import Word
from hivenode.node.text.analyser import stem

_LINKS = {"to", "into", "from"}


def differs_in_qualifier(alignment: Alignment) -> bool:
    """Whether the new statement hedges or asks, or a near copy adds, drops or changes a small word."""
    new, old = alignment.new, alignment.old
    if any(word.key in lexicon.HEDGES for word in new.unmatched) or new.statement.tokens[-1:] == ["?"]:
        return True
    if "except" in new.statement.tokens and lexicon.CONDITIONS.isdisjoint(old.statement.tokens):
        return True
    if (
        "may" in new.statement.tokens
        and lexicon.PERMITTING_WORDS.isdisjoint(old.statement.tokens)
        and not (new.statement.negations or "only" in new.statement.tokens)
    ):
        return True
    if not alignment.is_near_copy:
        return False
    new_tokens = new.statement.token_set
    added = new_tokens - old.statement.token_set
    if "only" in added or added & lexicon.UNCERTAIN_VERBS or has_opposite_small_word(alignment):
        return True
    if any(_differs_in_case(new, one, old, other) for one, other in alignment.matched_words):
        return True
    # A shortening may leave out whole sentences, but not what limits the one that it keeps.
    has_condition = not lexicon.CONDITIONS.isdisjoint(new_tokens)
    return any(
        word.key in lexicon.HEDGES
        or word.key in lexicon.SETTINGS
        or (word.after in lexicon.CONDITIONS and not has_condition)
        for word in old.unmatched
        if word.sentence == old.main_sentence
    )


def _differs_in_case(new: Side, one: Word, old: Side, other: Word) -> bool:
    written, old_written = new.statement.text[slice(*one.span)], old.statement.text[slice(*other.span)]
    return one.is_code and written != old_written and written.lower() == old_written.lower()


def has_opposite_small_word(alignment: Alignment) -> bool:
    new, old = (set(map(stem, side.statement.tokens)) for side in (alignment.new, alignment.old))
    if not alignment.keeps_order:
        # A sentence that is turned round needs other links, and `roles` sees if its sense has turned.
        new, old = new - _LINKS, old - _LINKS
    return any((old - new) & lexicon.OPPOSITE_SMALL_WORDS.get(added, set()) for added in new - old)


def adds_a_fact(alignment: Alignment) -> bool:
    """Whether the new statement has more words of its own than rewording the old one accounts for."""
    new, old = alignment.new, alignment.old
    added, lost = len(salient(new.unmatched)), len(salient(old.unmatched))
    if not lost and (added > 1 or any(word.key in lexicon.SETTINGS for word in new.unmatched)):
        return True
    last_sentence = new.words[-1].sentence if new.words else 0
    is_tacked_on = all(word.sentence < last_sentence for word, _ in alignment.matched_words)
    return added > lost + (1 if is_tacked_on else 3)


def is_small_edit(alignment: Alignment) -> bool:
    """Whether the new statement copies the old but for a word or two, which must then be the point."""
    old = alignment.old
    added, lost = salient(alignment.new.unmatched), salient(old.unmatched)
    if added and (not lost or (len(added) == len(lost) == 1 and alignment.keeps_order)):
        return alignment.keeps_order
    if added:
        # Wherever the rest has moved to, a word that hangs on the same neighbour as a lost one replaces it.
        return len(added) <= 2 and len(lost) <= 3 and bool(_slots(alignment.new, added) & _slots(old, lost))
    # A word that is dropped from just before a noun, as in "the billing database", said which one is meant.
    # So did a lone "for admins".
    lost = [word for word in lost if word.sentence == old.main_sentence]
    if len(lost) == 1 and lost[0].after in ("for", "in", "on") and not alignment.new.unmatched:
        return True
    return (
        len(lost) == 1
        and not alignment.new.unmatched
        and any(old.words[at - 1] is lost[0] and not old.words[at].after for _, at in alignment.pairs if at)
    )


def _slots(side: Side, words: list[Word]) -> set[tuple[str, str, str]]:
    """How each of the words is joined to the word before it, and to the word after it."""
    slots = set()
    for before, word in pairwise(side.words):
        if word in words:
            slots.add((before.key, word.after, ""))
        if before in words:
            slots.add(("", word.after, word.key))
    return slots


def salient(words: list[Word]) -> list[Word]:
    return [word for word in words if word.weight >= 1]
