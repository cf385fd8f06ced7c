"""The person's choices about hives, as this device has them on disk."""

import logging

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.hives.placements import Assignment, Placements
from hivenode.node.home.files import write_copies
from hivenode.node.home.layout import LOCAL, Home

log = logging.getLogger(__name__)


class Choices(msgspec.Struct, frozen=True):
    # Counts the saves, so that the later of the two copies is known.
    number: int = 0
    placements: Placements = Placements()
    # Assignments that hold on this device alone, until a later shared one. A device that lacks a project's
    # hive may take the project back for itself, but must not do so for the devices that have that hive.
    own: Placements = Placements()
    # The hives whose projects are to be accepted once this device has first synced with them.
    accepting: tuple[bytes, ...] = ()
    # The hives whose folders are being deleted. A node that crashes meanwhile finishes that at its next
    # start.
    leaving: tuple[bytes, ...] = ()

    def in_force(self) -> dict[bytes, Assignment]:
        """The assignments by which this device writes, by the hash of each project's name."""
        return {each.key: each for each in self.placements.merged(self.own).assignments}


def read_choices(home: Home) -> Choices:
    copies: list[Choices] = []
    for file in home.placement_files:
        try:
            copies += filter(None, [home.read(file, Choices)])
        except HivenodeError:
            log.warning("%s is damaged, so its other copy is used", file)
    has_further = any(each.path.name != LOCAL for each in home.hive_homes())
    if not copies and (has_further or home.placement_files[0].exists()):
        raise HivenodeError(
            "unavailable",
            f"{home.placement_files[0]} is lost or damaged, and it says which projects are private; restore "
            "a backup, or write {} into it and run `hivenode hive assign` for each project before any write",
        )
    return max(copies, key=lambda each: each.number, default=Choices())


def write_choices(home: Home, choices: Choices) -> None:
    for placements in (choices.placements, choices.own):
        if max(map(len, msgspec.structs.astuple(placements))) > limits.PLACEMENTS:
            raise HivenodeError(
                "quota",
                f"at most {limits.PLACEMENTS:,} projects can be assigned; use another home for more",
            )
    try:
        home.hives_folder.mkdir(mode=0o700, exist_ok=True)
        write_copies(home.placement_files, msgspec.json.format(msgspec.json.encode(choices)) + b"\n")
    except OSError as error:
        raise HivenodeError(
            "unavailable", f"{home.placement_files[0]} cannot be written ({error}); check the disk"
        ) from error
