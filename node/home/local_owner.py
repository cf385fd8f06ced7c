"""The keys that govern the local hive.

That hive has no other member, and whoever can read the home can already change it. So its keys follow from
the device's own, and need no passphrase.
"""

from hivenode.crdt.log.keys import Signer, digest


def local_root(device_seed: bytes) -> Signer:
    return Signer(digest("local root", device_seed))


def local_owner(device_seed: bytes) -> Signer:
    return Signer(digest("local owner", device_seed))
