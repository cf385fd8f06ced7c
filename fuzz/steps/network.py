"""Links come and go, and what they carry is lost, delayed, reordered, cut short or garbled."""

from contextlib import suppress

from fuzz.damage import damaged, random_edits
from hivenode.crdt.errors import PeerFault, UpgradeNeeded


def connect(scenario, random):
    if link := scenario.world.connect(*random.sample(scenario.homes, 2)):
        for _ in range(random.randint(0, 4)):
            link.fly()


def connect_all(scenario, random):
    scenario.world.connect_all()


def partition(scenario, random):
    side = set(random.sample(scenario.homes, random.randint(1, 2)))
    for link in scenario.world.links:
        if len(side.intersection(link.homes)) == 1:
            link.close()


def partition_one_way(scenario, random):
    """One home cannot dial another, and its frames wait, while the other way stays open."""
    one, other = random.sample(scenario.homes, 2)
    one.cannot_reach.add(other)


def end_partitions(scenario, random):
    for home in scenario.homes:
        home.cannot_reach.clear()


def carry_frames(scenario, random):
    for _ in range(random.randint(1, 8)):
        if end := _some_end(scenario, random):
            _carry(end, random.choice(["deliver", "delay", "overtake", "repeat", "drop", "repair"]))


def _some_end(scenario, random):
    """One end of a link, which is dialled if there is none."""
    world = scenario.world
    link = random.choice(world.links) if world.links else world.connect(*random.sample(scenario.homes, 2))
    return link and link.is_open and random.choice(link.ends)


def _carry(end, move):
    if move == "repair":
        end.session.repair()
    end.send()
    if not end.in_flight or move in ("repair", "delay"):
        return
    end.link.is_damaged |= move != "deliver"
    if move == "drop":
        del end.in_flight[0]
        return
    if move == "repeat":
        end.in_flight.append(end.in_flight[0])
    end.deliver(-1 if move == "overtake" else 0)


def _end_with_a_frame(scenario, random):
    """An end whose next frame is on its way, after a write that gives it something to say."""
    if end := _some_end(scenario, random):
        for _ in range(random.randint(0, 2)):
            end.link.fly()
        scenario.say(end.home, random)
        end.send()
    return end if end and end.in_flight else None


def cut_mid_frame(scenario, random):
    if end := _end_with_a_frame(scenario, random):
        frame, commits = end.in_flight[0], end.peer.home.commits
        with suppress(PeerFault):
            end.peer.receive(frame[: random.randrange(len(frame))])
            raise AssertionError("part of a frame was accepted")
        assert end.peer.home.commits == commits
        end.link.close()


def send_rubbish(scenario, random):
    """A garbled frame is refused or believed. Either way it costs no more than its link."""
    if end := _end_with_a_frame(scenario, random):
        end.in_flight[0] = damaged(end.in_flight[0], random_edits(random))
        with suppress(PeerFault, UpgradeNeeded):
            for _ in range(3):
                end.link.fly()
        end.link.close()


def relay_without_bodies(scenario, random):
    source, home = random.sample(scenario.homes, 2)
    home.take_from(source, bodies=False)
