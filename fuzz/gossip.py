"""How writes spread through a large hive: `python -m fuzz.gossip --nodes 1000`.

Every node is a production replica with production sessions, linked by the rule in `node/peers/mesh.py`. In a
round every end of every link says all that it can, and then all of it arrives: one network delay.

The shortcuts change no frame. Nodes start from copies of one store that holds every admission, share the
authority folded from it, and skip the check of a signature that this process has just made.
"""

import argparse
from statistics import mean
from typing import NamedTuple

from fuzz.caches import cached_decoding, remembered_signatures
from fuzz.home import Home
from fuzz.world import World
from hivenode.crdt.governance.bodies import Admit
from hivenode.crdt.log.keys import digest
from hivenode.crdt.views.authoring import ActSlot
from hivenode.node import limits

_ROUNDS = 50
_LONE_WRITES = 5
_BURST = 20


class Spread(NamedTuple):
    rounds: int
    entry_bytes: float
    # All the frames that any node sent until the hive fell quiet.
    bytes_per_entry_per_node: float


def large_hive(nodes, seed):
    world = World("A0", seed=seed)
    (founder,), (owner,) = world.homes, world.owners.values()
    signers = [world.new_signer() for _ in range(nodes - 1)]
    acts = founder.read().entries.acts()
    for number, signer in enumerate(signers, 1):
        slot = ActSlot(acts[-1].seq + 1, (acts[-1].id,))
        acts.append(owner.act(slot, Admit(device=signer.key, name=f"A{number}")))
    founder.ingest(acts[2:])
    for number, signer in enumerate(signers, 1):
        home = Home(f"A{number}", world.hive_id, signer, world.random.randbytes, founder.storage.copy())
        home.hive = founder.hive
        world.homes.append(home)
    for home in world.homes:
        peers = [peer for peer in world.homes if peer is not home]
        peers.sort(key=lambda peer: digest("rank", home.key + peer.key))
        for peer in peers[: limits.DIALLED_LINKS]:
            world.connect(home, peer)
    _run_until_quiet(world)
    return world


def _run_until_quiet(world):
    """The last round in which a node learned something, and the bytes sent."""
    ends = [end for home in world.homes for end in home.ends]
    last_news, sent_bytes = 0, 0
    for number in range(1, _ROUNDS):
        for end in ends:
            end.send()
            end.sent.clear()
        if not (flying := sum(len(frame) for end in ends for frame in end.in_flight)):
            return last_news, sent_bytes
        sent_bytes += flying
        commits = sum(home.commits for home in world.homes)
        for end in ends:
            end.deliver_all()
        if commits != sum(home.commits for home in world.homes):
            last_news = number
    raise AssertionError("the hive never goes quiet")


def spread(world, writers):
    """That many nodes each write one memory at the same moment."""
    written = []
    for home in world.random.sample(world.homes, writers):
        home.remember(f"The staging database for service {world.random.randrange(10**6):06} is on port 5433")
        written.append(home.head())
    rounds, sent_bytes = _run_until_quiet(world)
    assert len({(home.set_digest(), home.read().views.checksum()) for home in world.homes}) == 1
    return Spread(rounds, mean(len(e.encode()) for e in written), sent_bytes / writers / len(world.homes))


def repair_bytes_per_node(world):
    """What one tick of the repair timers costs a hive that agrees."""
    for home in world.homes:
        for end in home.ends:
            end.session.repair()
    return _run_until_quiet(world)[1] / len(world.homes)


def _report(label, spreads):
    rounds = "-".join(map(str, sorted({pick(one.rounds for one in spreads) for pick in (min, max)})))
    print(
        f"{label}: {rounds} rounds, {mean(one.bytes_per_entry_per_node for one in spreads):,.0f} bytes per "
        f"entry per node, for entries of {mean(one.entry_bytes for one in spreads):.0f} bytes",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzz.gossip", description=__doc__)
    parser.add_argument("--nodes", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with remembered_signatures(), cached_decoding():
        world = large_hive(options.nodes, options.seed)
        links = [len(home.ends) for home in world.homes]
        print(f"{options.nodes:,} nodes, with {mean(links):.1f} links each and at most {max(links)}")
        _report(f"one write, {_LONE_WRITES} times", [spread(world, 1) for _ in range(_LONE_WRITES)])
        burst = min(_BURST, options.nodes)
        _report(f"{burst} writes at once", [spread(world, burst)])
        print(f"one repair tick: {repair_bytes_per_node(world):,.0f} bytes per node")


if __name__ == "__main__":
    main()
