"""Histories drawn as text.

    history = draw(
        '''
        start -> add -> cut
                 add -> b1 -> b2
        ''',
        add=admit("B"), cut=revoke("B", keep="b1"), b1=says("B"), b2=says("B"),
    )

An arrow runs from a parent to its child, so a name that several arrows reach is a merge. `start` is the
genesis, which appoints the key "owner". Keys are named by strings, and a device's statement is its own name.
"""

from collections import defaultdict
from itertools import pairwise
from random import Random

from msgspec.structs import replace

from fuzz import checks
from fuzz.home import Home, claim
from fuzz.world import shuffled
from hivenode.crdt.governance.bodies import Admit, Appoint, ChangeSetting, Forget, Revoke, Unforget
from hivenode.crdt.log.body import encode as encode_body
from hivenode.crdt.log.entry import AUTHORITY_SUBJECT, sign
from hivenode.crdt.log.keys import Signer, digest
from hivenode.crdt.memories.bodies import Claim
from hivenode.crdt.memories.text import subject_of

_ORDERS = 6


def signer(name):
    return Signer(digest("test key", name.encode()))


def key(name):
    return signer(name).key


def _act(body, by, time_ms=0):
    return lambda history, name: history.sign(name, by, body, time_ms=time_ms)


def appoint(owner, time_ms=1, by="root", principal="ann"):
    return _act(Appoint(owner=key(owner), principal=principal), by, time_ms)


def admit(device, principal=None, by="owner", time_ms=0):
    return _act(Admit(device=key(device), name=device, principal=principal), by, time_ms)


def setting(name, value, by="owner", time_ms=0):
    return _act(ChangeSetting(key=name, value=value), by, time_ms)


def revoke(device, keep="", by="owner"):
    def make(history, name):
        kept = tuple(history[last].position for last in keep.split())
        return history.sign(name, by, Revoke(device=key(device), keep=kept))

    return make


def forget(text, by="owner"):
    return lambda history, name: history.sign(name, by, Forget(), text)


def unforget(text, by="owner"):
    return lambda history, name: history.sign(name, by, Unforget(), text)


def says(device):
    return lambda history, name: history.sign(name, device, claim(name), name)


class History:
    def __init__(self, picture, steps):
        self._steps = {"start": appoint("owner", time_ms=0), **steps}
        self._entries = {}
        self._parents = defaultdict(set)
        for line in picture.splitlines():
            for parent, child in pairwise(name.strip() for name in line.split("->")):
                self._parents[child].add(parent)
        assert {"start", *self._parents} == self._steps.keys()

    def __getitem__(self, name):
        if name not in self._entries:
            self._entries[name] = self._steps[name](self, name)
        return self._entries[name]

    def sign(self, name, by, body, text=None, time_ms=0):
        is_act = not isinstance(body, Claim)
        parents = [self[parent] for parent in self._parents[name]]
        seqs = [parent.seq for parent in parents if parent.is_act == is_act]
        return sign(
            signer(by),
            act=is_act,
            seq=1 + max(seqs, default=-1 if is_act else 0),
            parents=[parent.id for parent in parents],
            time_ms=time_ms,
            subject=subject_of(self["start"].id, text) if text else AUTHORITY_SUBJECT,
            body=encode_body(replace(body, salt=name.encode())),
        )

    def home(self, device="observer", without=""):
        """A home that holds the history. Every order of arrival that is tried must give the same one."""
        entries = [self[name] for name in self._steps if name not in without.split()]
        homes = []
        for seed in range(_ORDERS):
            random = Random(seed)
            home = Home(device, self["start"].id, signer(device), random.randbytes)
            for entry in shuffled(entries, random):
                assert home.ingest([entry]) == 0
            checks.check_views_match_rebuild(home)
            homes.append(home)
        assert len({home.digests() for home in homes}) == 1
        return homes[0]

    def ignored(self, home):
        """The names of the entries that the home holds and does not count."""
        replica = home.read()
        held = [name for name in self._steps if replica.entries.place(self[name].id)]
        return {name for name in held if not replica.counts(self[name])}


def draw(picture, **steps):
    return History(picture, steps)
