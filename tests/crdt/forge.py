"""Correctly signed entries that no honest writer would make."""

from hivenode.crdt.log.entry import AUTHORITY_SUBJECT, sign

SUBJECT = b"s" * 16


def device_entry(signer, parent, body=b"\x80", subject=SUBJECT, seq=None):
    seq = seq or (1 if parent.is_act else parent.seq + 1)
    return sign(signer, act=False, seq=seq, parents=[parent.id], time_ms=0, subject=subject, body=body)


def act(signer, parents, body=b"\x80", subject=AUTHORITY_SUBJECT, seq=None):
    seq = seq or 1 + max(parent.seq for parent in parents)
    ids = [parent.id for parent in parents]
    return sign(signer, act=True, seq=seq, parents=ids, time_ms=0, subject=subject, body=body)


def admission(home):
    replica = home.read()
    return replica.entries.get(replica.authority.devices[home.key].admission)


def chain(home, length, body=b"\x80"):
    """Extend the home's log in one transaction, which is much quicker than writing memories."""
    entries = [home.head() if home.read().entries.heads(home.key) else admission(home)]
    for _ in range(length):
        entries.append(device_entry(home.author.signer, entries[-1], body))
    home.ingest(entries[1:])
    return entries[1:]
