"""What each hive offers for a block of context, and how the offers of several become one."""

from collections.abc import Awaitable, Callable, Sequence
from heapq import merge
from itertools import zip_longest
from typing import NamedTuple

from hivenode.node.context.composer import Composer
from hivenode.node.context.room import OVERVIEW, WARNING, Section

# Of these, the project's own hive has the current one, so another's is given only if it has none.
_FROM_ONE_HIVE = ("handoff", OVERVIEW)


class Offer(NamedTuple):
    sections: list[Section]
    # The matches that never became items.
    unread: int = 0


async def gathered(composers: Sequence[Composer], offer_of: Callable[[Composer], Awaitable[Offer]]) -> Offer:
    """Merge the hives' offers, which all have the same sections in the same order."""
    if len(composers) == 1:
        return await offer_of(composers[0])
    offers = [_without_moved(composer, await offer_of(composer)) for composer in composers]
    alike = zip(*(offer.sections for offer in offers), strict=True)
    return Offer(list(map(_merged, alike)), sum(offer.unread for offer in offers))


def _without_moved(composer: Composer, offer: Offer) -> Offer:
    sections = []
    for section in offer.sections:
        has_memories = section.reason not in (WARNING, OVERVIEW)
        kept = [
            at
            for at, item in enumerate(section.items)
            if not (has_memories and composer.has_moved(next(iter(item))))
        ]
        scores = [section.scores[at] for at in kept] if section.scores else []
        sections.append(Section(section.reason, [section.items[at] for at in kept], scores))
    return Offer(sections, offer.unread)


def _merged(sections: Sequence[Section]) -> Section:
    reason, filled = sections[0].reason, [section for section in sections if section.items]
    if len(filled) < 2 or reason in _FROM_ONE_HIVE:
        return (filled or sections)[0]
    if filled[0].scores:
        scored = (zip(section.scores, section.items, strict=True) for section in filled)
        scores, items = zip(*merge(*scored, key=lambda pair: -pair[0]), strict=True)
        return Section(reason, list(items), scores)
    return Section(
        reason, [item for rank in zip_longest(*(each.items for each in filled)) for item in rank if item]
    )
