"""The measurements of an aligned pair that the weights apply to.

None is the length of a text. In the tuning data long memories are mostly restated and short ones mostly
contradicted, and the weights would learn that.
"""

import math
import operator
from itertools import pairwise

import numpy as np

from hivenode.node.relations.judging import lexicon
from hivenode.node.relations.judging.alignment import MATCHED, Alignment, Side
from hivenode.node.relations.judging.differences import Differences
from hivenode.node.relations.judging.meaning import Meaning, unit
from hivenode.node.relations.judging.negation import flipped_words, is_negative
from hivenode.node.relations.judging.reading import Word
from hivenode.node.relations.judging.values import changed_values, unmatched_names

Features = dict[str, float]

# What two words of one subject typically score, for a pair that has no such words to measure.
_TYPICAL_COSINE = 0.5


def features(alignment: Alignment, found: Differences, behind: float) -> Features:
    """`behind` is how much closer than this old memory the new one's closest neighbour is."""
    values = changed_values(alignment, found.opposite)
    measured: Features = {"bias": 1, "behind_closest": behind}
    measured["change_of_closest"] = (found.tells_of_change or found.changes_a_warning) and not behind
    measured |= _kinds_of_difference(alignment, found)
    measured |= _coverage(alignment, found, values)
    measured |= _shape(alignment)
    if alignment.meanings:
        measured |= _by_model(alignment, *alignment.meanings, values)
    return measured


def _kinds_of_difference(alignment: Alignment, found: Differences) -> Features:
    new, old = alignment.new, alignment.old
    new_units, old_units = (
        {word.quantity.unit for word in side.unmatched if word.quantity and word.is_count}
        for side in (new, old)
    )
    added_tokens = new.statement.token_set - old.statement.token_set
    lost_tokens = old.statement.token_set - new.statement.token_set
    return {
        "no_difference": not any(found),
        "clash": found.is_clash,
        "opposite": found.opposite,
        "changed_setting": found.changed_setting,
        "added_setting": any(word.key in lexicon.SETTINGS for word in new.unmatched),
        "changed_stance": found.changed_stance,
        "small_edit": found.small_edit,
        "changed_number": found.changed_number,
        "changed_name": found.changed_name,
        "added_name": found.added_name,
        "negation": found.negation,
        "doubtful_negation": found.doubtful_negation,
        "added_fact": found.added_fact,
        "changed_qualifier": found.changed_qualifier,
        "only_new_denies": new.statement.negations > 0 and not old.statement.negations,
        "only_old_denies": old.statement.negations > 0 and not new.statement.negations,
        "lost_insistence": not lost_tokens.isdisjoint(lexicon.INSISTING_WORDS),
        "tells_of_change": found.tells_of_change,
        "changes_a_warning": found.changes_a_warning,
        "hints_at_change": not added_tokens.isdisjoint(lexicon.CHANGE_HINTS),
        "flipped_share": len(flipped_words(alignment)) / max(len(alignment.pairs), 1),
        "both_negative": is_negative(new) and is_negative(old),
        "added_insistence": not added_tokens.isdisjoint(lexicon.INSISTING_WORDS),
        "lost_name": bool(unmatched_names(old, new)) and any(word.weight >= 1 for word in new.unmatched),
        "lost_number": any(word.is_count and word.sentence == old.main_sentence for word in old.unmatched),
        "changed_in_same_unit": bool(new_units & old_units),
        "shared_number": any(word.quantity for word, _ in alignment.matched_words),
        "shared_name": any(word.is_name for word, _ in alignment.matched_words),
    }


def _coverage(alignment: Alignment, found: Differences, values: set[Word]) -> Features:
    """How much of each statement the other lacks. The frame is all but the changed values."""
    new, old = alignment.new, alignment.old
    new_missing = [weight * (1 - soft) for weight, soft in zip(new.weights, new.soft, strict=True)]
    old_main = [
        weight * (word.sentence == old.main_sentence)
        for word, weight in zip(old.words, old.weights, strict=True)
    ]
    old_missing = [weight * (1 - soft) for weight, soft in zip(old_main, old.soft, strict=True)]
    new_frame, old_frame = _in_frame(new, new_missing, values), _in_frame(old, old_missing, values)
    new_literal, old_literal = _mean(new.literal, new.weights), _mean(old.literal, old_main)
    new_salient = [at for at, word in enumerate(new.words) if word.weight >= 1] or [0]
    old_salient = [at for at, word in enumerate(old.words) if word.weight >= 1 and old_main[at]] or [0]
    is_shortening = not any(found) and len(new.words) < 0.6 * len(old.words)
    return {
        "matched_words": math.log1p(len(alignment.pairs)),
        "new_covered": _mean(new.soft, new.weights),
        "both_covered": min(new_literal, _mean(old.literal, old.weights)),
        "both_lacking": 1 - max(new_literal, old_literal),
        "new_within_old": alignment.is_near_copy and not any(found),
        "shortening": is_shortening,
        "covered_shortening": is_shortening * new_literal,
        "old_within_new": old_literal > 0.85 and not found.is_clash,
        "new_worst_word": max(new_missing),
        "new_worst_frame_word": max(new_frame),
        "clash_with_new_frame": found.is_clash * max(new_frame),
        "clash_in_copy": found.is_clash * new_literal,
        "old_frame_missing": math.log1p(sum(old_frame)),
        "old_first_word_missing": 1 - old.soft[old_salient[0]],
        "new_last_word_missing": 1 - new.soft[new_salient[-1]],
        "new_modifier_missing": _worst_modifier(new, new_missing),
        "old_modifier_missing": _worst_modifier(old, old_missing),
    }


def _in_frame(side: Side, amounts: list[float], values: set[Word]) -> list[float]:
    """An amount for each word, with zero for the changed values."""
    return [0.0 if word in values else amount for word, amount in zip(side.words, amounts, strict=True)]


def _worst_modifier(side: Side, missing: list[float]) -> float:
    """The most that is missing of a word just before a matched one, as "read" is in "read timeout"."""
    found = [
        missing[at]
        for at, (word, following) in enumerate(pairwise(side.words))
        if side.literal[at + 1] >= MATCHED and not (word.quantity or following.quantity or following.after)
    ]
    return max([0.0, *found])


def _shape(alignment: Alignment) -> Features:
    """Where statements that are built alike differ. One place suggests a new value, two a new subject."""
    are_linked_alike = [new.after == old.after for new, old in alignment.matched_words] or [False]
    same_links = sum(are_linked_alike) / len(are_linked_alike)
    is_parallel = alignment.keeps_order and same_links >= 0.75
    substitutions = alignment.substitutions() if is_parallel else []
    return {
        "same_links": same_links,
        "parallel_but_for_one_place": len(substitutions) == 1,
        "parallel_but_for_several": len(substitutions) > 1,
        "parallel_but_for_the_end": bool(
            len(substitutions) == 1 and substitutions[0][0][-1] is alignment.new.words[-1]
        ),
    }


def _by_model(
    alignment: Alignment, new_meaning: Meaning, old_meaning: Meaning, values: set[Word]
) -> Features:
    new, old = alignment.new, alignment.old
    sides = ((new, new_meaning.words), (old, old_meaning.words))
    frames = [
        unit(np.array([word not in values for word in side.words]) @ vectors) for side, vectors in sides
    ]
    rests = [unit((side.weights * np.less(side.literal, MATCHED)) @ vectors) for side, vectors in sides]
    both_have_rest = bool(new.unmatched and old.unmatched)
    # A word matters to a statement as far as its vector points the same way as the whole's.
    new_gist, old_gist = (
        (np.maximum(meaning.words @ meaning.whole, 0) ** 2).tolist() for meaning in (new_meaning, old_meaning)
    )
    contextual = new_meaning.words @ old_meaning.words.T
    in_context = [float(contextual[pair]) for pair in alignment.pairs] or [_TYPICAL_COSINE]
    return {
        "cosine": float(new_meaning.whole @ old_meaning.whole),
        "rare_words_swapped": min(_rarest_unmatched(new, new_meaning), _rarest_unmatched(old, old_meaning)),
        "new_rare_word": _rarest_unmatched(new, new_meaning),
        "new_gist_covered": _mean(new.soft, new_gist),
        "weakest_match": min(in_context),
        "frame_cosine": float(frames[0] @ frames[1]),
        "both_have_unmatched": both_have_rest,
        "unmatched_cosine": float(rests[0] @ rests[1]) if both_have_rest else _TYPICAL_COSINE,
        "matched_cosine": sum(in_context) / len(in_context),
        "old_gist_covered": _mean(old.soft, old_gist),
    }


def _rarest_unmatched(side: Side, meaning: Meaning) -> float:
    """A rare word that is like nothing in the other statement is likely to be a name."""
    return float((meaning.rarities * np.subtract(1, side.soft)).max())


def _mean(values: list[float], weights: list[float]) -> float:
    total: float = sum(map(operator.mul, values, weights))
    return total / max(sum(weights), 1e-6)
