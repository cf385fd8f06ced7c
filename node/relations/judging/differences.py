"""Differences that rule out a restatement or show a contradiction, whatever any score says."""

from typing import NamedTuple

from hivenode.node.relations.judging import lexicon
from hivenode.node.relations.judging.alignment import Alignment
from hivenode.node.relations.judging.edits import (
    adds_a_fact,
    differs_in_qualifier,
    has_opposite_small_word,
    is_small_edit,
    salient,
)
from hivenode.node.relations.judging.negation import (
    differs_in_negation,
    differs_in_stance,
    has_given_up,
    is_negative,
    may_differ_in_negation,
)
from hivenode.node.relations.judging.roles import has_swapped_roles
from hivenode.node.relations.judging.values import are_rivals, has_changed_number, opposites, unmatched_names


class Differences(NamedTuple):
    changed_number: bool
    added_number: bool
    changed_name: bool
    added_name: bool
    negation: bool
    doubtful_negation: bool
    changed_stance: bool
    opposite: bool
    swapped_roles: bool
    changed_setting: bool
    changed_qualifier: bool
    tells_of_change: bool
    changes_a_warning: bool
    added_fact: bool
    small_edit: bool

    @property
    def is_clash(self) -> bool:
        """Whether both could not be true of one and the same thing."""
        return (
            self.changed_number or self.changed_name or self.negation or self.opposite or self.swapped_roles
        )


def differences(alignment: Alignment) -> Differences:
    new, old = alignment.new, alignment.old
    added_names, lost_names = unmatched_names(new, old), unmatched_names(old, new)
    old_keys = {word.key for word in old.unmatched}
    is_news = new.statement.tells_of_change and not old.statement.tells_of_change
    return Differences(
        changed_number=has_changed_number(alignment),
        added_number=any(word.is_count for word in new.unmatched),
        changed_name=bool(added_names and lost_names),
        added_name=any(not word.is_short_acronym for word in added_names),
        negation=differs_in_negation(alignment),
        doubtful_negation=may_differ_in_negation(alignment),
        changed_stance=differs_in_stance(alignment),
        opposite=bool(opposites(alignment)),
        swapped_roles=has_swapped_roles(alignment),
        changed_setting=any(old_keys & lexicon.SETTINGS.get(word.key, set()) for word in new.unmatched),
        changed_qualifier=differs_in_qualifier(alignment),
        tells_of_change=is_news and not is_negative(old),
        changes_a_warning=is_news and is_negative(old) and not has_given_up(old),
        added_fact=adds_a_fact(alignment),
        small_edit=is_small_edit(alignment),
    )


def plainly_contradicts(alignment: Alignment, found: Differences) -> bool:
    """Whether the statements are alike but for one number, a negation, an exchange, or the closing value."""
    new, old = alignment.new, alignment.old
    added = salient(new.unmatched)
    lost = [word for word in salient(old.unmatched) if word.sentence == old.main_sentence]
    if not (added or lost):
        # "Only when" may well restate "not unless".
        if "only" in new.statement.token_set ^ old.statement.token_set:
            return False
        is_reversed = found.opposite or found.swapped_roles or has_opposite_small_word(alignment)
        return found.negation != is_reversed
    if len(added) != 1 or len(lost) != 1 or found.negation or found.changed_setting:
        return False
    if added[0].quantity and lost[0].quantity:
        return added[0].is_count == lost[0].is_count and added[0].quantity.unit == lost[0].quantity.unit
    if are_rivals(added[0], lost[0]) and added[0] is not new.words[0]:
        return True
    is_closing = added[0] is new.words[-1] and added[0].after == lost[0].after and alignment.keeps_order
    return (
        is_closing
        and not alignment.new.unmatched[:-1]
        and (found.opposite or (found.changed_name and len(alignment.pairs) > 1))
    )
