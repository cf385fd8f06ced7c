"""Which writes wait for the owner's review."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from hivenode.crdt.kinds import decode_device_body
from hivenode.crdt.memories.bodies import Claim
from hivenode.crdt.memories.lookups import opposing_keys
from hivenode.crdt.memories.reversal import reverses
from hivenode.crdt.views.lookups import RulingLookup
from hivenode.crdt.views.replica import Replica
from hivenode.node.text.analyser import terms

RESEMBLES_FORGOTTEN = "resembles_forgotten"
REASONS = {
    "no_reason": "the decision gives no reason; state it again with a `why`",
    "vague": "the decision does not say what was decided; state it again in full",
    "reversal": "it reverses a live decision without replacing it; state it again with `replaces`",
    "capsule": "it came from outside the hive, in a capsule",
    RESEMBLES_FORGOTTEN: "it closely resembles something that the owner had forgotten",
}

_EMPTY_WORDS = frozenset(
    re.findall(
        r"\w+",
        """
        a an the it its this that these those some all we i and to of for on up with is are was now again
        fix fixed fixes fixing do did done made make change changed changes update updated updates tweak
        tweaked tweaks clean cleaned cleanup refactor refactored improve improved improvements resolved
        solved handled finished decide decided decision work works worked working stuff thing things
        something misc minor small various bug bugs issue issues problem code wip ok okay yes no tbd todo
        """,
    )
)
_RESEMBLANCE = 0.75


class Hold(NamedTuple):
    reason: str
    reverses: bytes | None = None


class Holds:
    """Decides whether a claim is held. It has no lock, because only the store's writing thread uses it."""

    def __init__(self) -> None:
        # The checksum of the hidden views when the two tables below were built.
        self._checksum = b""
        # The terms of each forgotten subject's text, and for each term the forgotten subjects that have it.
        self._terms: dict[bytes, list[str]] = {}
        self._subjects: dict[str, list[bytes]] = {}

    def judge(
        self, replica: Replica, claim: Claim, projects: Collection[str | None], unless: Collection[bytes] = ()
    ) -> Hold | None:
        """Why a claim must be held, or None.

        `projects` are those whose decisions it could reverse. `unless` has the ids of decisions that do not
        count as reversed.
        """
        if any(self.resembles_forgotten(replica, text) for text in (claim.text, claim.why) if text):
            return Hold(RESEMBLES_FORGOTTEN)
        if claim.memory_kind != "decision":
            return None
        if _EMPTY_WORDS.issuperset(re.findall(r"\w+", claim.text.casefold())):
            return Hold("vague")
        if reversed_decision := _reversed_by(replica, claim, projects, unless):
            return Hold("reversal", reversed_decision)
        return None if claim.why else Hold("no_reason")

    def resembles_forgotten(self, replica: Replica, text: str) -> bool:
        self._refresh(replica)
        if not self._terms:
            return False
        words = terms(text)
        shared = Counter(subject for word in set(words) for subject in self._subjects.get(word, ()))
        return any(_resembles(words, self._terms[subject], count) for subject, count in shared.items())

    def _refresh(self, replica: Replica) -> None:
        checksum = replica.views.totals().hidden_checksum
        if checksum == self._checksum:
            return
        subjects = {view.subject for view in replica.views.look_up(RulingLookup.FORGOTTEN)}
        self._terms = {
            subject: self._terms.get(subject) or terms(_forgotten_text(replica, subject))
            for subject in subjects
        }
        self._subjects = defaultdict(list)
        for subject, words in self._terms.items():
            for word in set(words):
                self._subjects[word].append(subject)
        self._checksum = checksum


def _forgotten_text(replica: Replica, subject: bytes) -> str:
    """A forgotten subject's text. Its views no longer hold that, so it is read from one of its claims."""
    bodies = (decode_device_body(entry.body) for entry in replica.kept(subject) if not entry.is_act)
    return next((body.text for body in bodies if isinstance(body, Claim)), "")


def _resembles(words: list[str], forgotten: list[str], shared: int) -> bool:
    if shared < _RESEMBLANCE * len(set(forgotten)):
        return False
    # A text that lacks one of the forgotten text's numbers says something else, and is most likely its
    # correction.
    if any(re.search("[0-9]", word) for word in set(forgotten).difference(words)):
        return False
    quotes_it = shared > 2 and f" {' '.join(forgotten)} " in f" {' '.join(words)} "
    return quotes_it or shared / len({*words, *forgotten}) >= _RESEMBLANCE


def _reversed_by(
    replica: Replica, claim: Claim, projects: Collection[str | None], unless: Collection[bytes]
) -> bytes | None:
    for lookup, name in dict.fromkeys(opposing_keys(claim.text)):
        for other in replica.views.look_up(lookup, name):
            is_settled = other.id in claim.replaces or other.id in unless or other.replaced_by
            if not is_settled and other.project in projects and reverses(claim.text, other.text):
                return other.id
    return None
