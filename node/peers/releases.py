"""Which release each member runs, going by its card, and what to do when it is not this node's."""

from collections.abc import Iterator

from hivenode.crdt.release import VERSION, release_order
from hivenode.crdt.views.replica import Replica
from hivenode.node.peers.cards import CardStore
from hivenode.node.schema.health import Diagnosis


def member_releases(card_store: CardStore, replica: Replica) -> dict[bytes, str]:
    """The release that each member runs. Members whose release is not known are left out."""
    members = filter(replica.authority.is_member, replica.authority.devices)
    return {device: release for device in members if (release := card_store.release(device))}


def is_outdated(release: str) -> bool:
    return release_order(release) < release_order(VERSION)


def release_gaps(card_store: CardStore, replica: Replica) -> Iterator[Diagnosis]:
    """A diagnosis for each member that runs another release than this node.

    Different releases sync with each other, so it is a warning only if the member is below `min_version`.
    """
    authority = replica.authority
    for device, release in member_releases(card_store, replica).items():
        name = authority.devices[device].name
        if is_outdated(release):
            is_too_old = release_order(release) < release_order(authority.settings.min_version)
            yield Diagnosis(
                check="peer_release",
                severity="warning" if is_too_old else "note",
                message=f"{name} runs hivenode {release}, which is older than this device's {VERSION}",
                advice=f"upgrade hivenode on {name}, then run `hivenode status` there to restart its node",
            )
        elif release_order(release) > release_order(VERSION):
            yield Diagnosis(
                check="peer_release",
                severity="note",
                message=f"{name} runs hivenode {release}, which is newer than this device's {VERSION}",
                advice="upgrade hivenode on this device, which may skip some of what newer releases write",
            )
