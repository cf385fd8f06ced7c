"""Work that every replica in one process would repeat. Neither cache can change a history."""

from contextlib import ExitStack, contextmanager
from functools import cache
from unittest.mock import patch

from fuzz.releases import first_release
from hivenode.crdt.log import body, entry, entryset
from hivenode.crdt.log.keys import Signer, is_signed
from hivenode.crdt.sync import greeting
from hivenode.crdt.views import kind


@contextmanager
def remembered_signatures():
    """A signature that was just made needs no check. Any other gets one."""
    made, sign = set(), Signer.sign

    def sign_and_remember(signer, domain, data):
        signature = sign(signer, domain, data)
        made.add((signer.key, signature, domain, data))
        return signature

    def is_known_or_signed(*signed):
        return signed in made or is_signed(*signed)

    with (
        patch.object(Signer, "sign", sign_and_remember),
        patch.object(entry, "is_signed", is_known_or_signed),
        patch.object(greeting, "is_signed", is_known_or_signed),
        ExitStack() as stack,
    ):
        for module in (old.entry, old.greeting) if (old := first_release()) else ():
            stack.enter_context(patch.object(module, "is_signed", is_known_or_signed))
        yield


@contextmanager
def cached_decoding():
    """Entries and bodies are frozen, so replicas can share the decoding of the same bytes."""
    with (
        patch.object(entryset, "load", cache(entry.load)),
        patch.object(kind, "decode_with", cache(body.decode_with)),
        patch.object(body, "is_shallow_map", cache(body.is_shallow_map)),
        ExitStack() as stack,
    ):
        if old := first_release():
            stack.enter_context(patch.object(old.bodies, "_decode", cache(old.bodies._decode)))
        yield
