"""Devices that are in two hives keep them apart, and one person's devices agree where each project goes."""

from contextlib import suppress

from hivenode.crdt.errors import PeerFault
from hivenode.crdt.log.entry import verify


def cross_hives(scenario, random):
    """A home is offered the entries of its device's other hive, under the same key, and takes none."""
    home = random.choice([home for home in scenario.further_hive(random).homes if home.siblings])
    source, home = random.sample([home, *home.siblings], 2)
    before, entries = home.digests(), source.entries()
    for batch in (entries, entries[:1], entries[1:], [entry for entry in entries if not entry.is_act]):
        with suppress(PeerFault):
            assert home.ingest(map(verify, batch)) == len(batch)
        assert home.digests() == before


def place_projects(scenario, random):
    """The person assigns projects and leaves devices out, on devices that have not all heard each other."""
    hives = [scenario.world.hive_id, scenario.further_hive(random).world.hive_id]
    person = scenario.person
    for _ in range(random.randint(3, 8)):
        device, other = random.sample(person.devices, 2)
        random.choice([person.assign, person.exclude])(device, hives, random)
        if random.choice([True, False]):
            person.tell(device, other)
