"""Whether a new decision reverses an earlier one, by their words alone.

A decision that is wrongly taken for a reversal is kept from agents, so a doubtful case is not one.
"""

from hivenode.crdt.memories.choice import Choice, read_choice
from hivenode.crdt.memories.clauses import stems
from hivenode.crdt.memories.positions import Position, read_positions

# "Sessions" and "the session store" are one purpose, although "tests" and "unit tests" are not.
_GENERIC_WORDS = frozenset(stems("store storage layer system backend library framework tool engine codebase"))


def reverses(text: str, earlier_text: str) -> bool:
    if _swaps(read_choice(text), read_choice(earlier_text)):
        return True
    positions, earlier_positions = read_positions(text), read_positions(earlier_text)
    # A position that both decisions take is no reversal, even if each also states an exception to it.
    shared = {(each.is_for, each.topic, each.purpose) for each in earlier_positions}
    return any(
        _opposes(position, earlier)
        for position in positions
        if (position.is_for, position.topic, position.purpose) not in shared
        for earlier in earlier_positions
    )


def _swaps(choice: Choice | None, earlier: Choice | None) -> bool:
    if not choice or not earlier or (choice.chosen, choice.dropped) != (earlier.dropped, earlier.chosen):
        return False
    return not choice.purpose or not earlier.purpose or choice.purpose == earlier.purpose


def _opposes(position: Position, earlier: Position) -> bool:
    if position.is_for == earlier.is_for or position.topic != earlier.topic:
        return False
    favouring, rejecting = (position, earlier) if position.is_for else (earlier, position)
    if rejecting.purpose:
        # A rejection for a narrower purpose is an exception, and the rest of the other decision stands.
        named = rejecting.purpose - _GENERIC_WORDS or rejecting.purpose
        return named <= favouring.purpose
    # "Stop using Redis" reverses every earlier use. A later use goes against it only if both are firm.
    return position is rejecting or not favouring.purpose or (favouring.is_firm and rejecting.is_firm)
