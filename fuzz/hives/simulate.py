"""Mixes hives, moves, restarts and partitions: `python -m fuzz.hives.simulate`.

No entry is ever in the wrong hive. After every step:

- A memory is only in the hive that its write named, or in one to which a person has since moved its project.
- A write goes to the hive that its device holds the project to be in, which is one that its person chose.
- A device has only the hives that it is a member of, and a local memory is on no other device.
- No entry is in two hives, and no acknowledged write is lost.

Once the network has healed, a person's devices all write each project to the hive that was chosen last.

Routing and moving are the node's own work, so this runs whole nodes and not just the core. The seed decides
the steps, but not how the nodes' threads and sockets interleave.
"""

import argparse
import asyncio
import itertools
import math
import re
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from random import Random

from fuzz.hives.nodes import Device, Network, founding_acts
from hivenode.crdt.errors import HivenodeError

PROJECTS = ("shop", "diary", "blog")
STEPS = 40
# A person is the first letter of a device's name. The guest is in a's first hive.
FIRST_HIVES = (("a-desk", "a-laptop", "a-work", "guest"), ("b-desk",))
FURTHER_HIVES = {"team": ("a-desk", "a-laptop", "a-work", "b-desk"), "personal": ("a-desk", "a-laptop")}
_MARK = re.compile(rb"mark(\d+)x")


class History:
    def __init__(self, folder, random):
        self.random, self.counts = random, Counter()
        self.devices = {name: Device(folder, name) for names in FIRST_HIVES for name in names}
        self.network = Network(self.devices.values())
        # By hive, the names of its members.
        self.members = {}
        # By person and project, the hives that they have chosen for it, with the latest last.
        self.chosen = defaultdict(list)
        # For each acknowledged write, in order: its device, its project and its hive.
        self.writes = []
        # The (person, project, hive) of each move.
        self.moves = set()

    async def begin(self):
        for names in FIRST_HIVES:
            acts = founding_acts([self.devices[name] for name in names])
            self.members[acts[0].id] = names
            for name in names:
                self.devices[name].give_first_hive(acts)
                await self.devices[name].start()
            for name in names[1:]:
                await self.devices[name].call(
                    "peers_add", address=self.devices[names[0]].node.listener.addresses[0]
                )
        desk = self.devices["a-desk"]
        for hive, names in FURTHER_HIVES.items():
            acts = founding_acts([self.devices[name] for name in names])
            self.members[acts[0].id] = names
            left_out = [self.devices["a-work"].key.hex()] * ("a-work" not in names)
            await desk.call("hive_create", name=hive, acts=[act.encode() for act in acts], without=left_out)
        await self.devices["b-desk"].call("hive_join", code=(await desk.call("invite", "team")).code)

    def _any_device(self):
        return self.random.choice(list(self.devices.values()))

    async def write(self, device=None, project=None, is_local=False):
        device, project = device or self._any_device(), project or self.random.choice([*PROJECTS, None])
        hives, number = device.node.hives, len(self.writes)
        known = project and hives.assignment_of(project)
        try:
            reply = await device.call(
                "remember", text=f"mark{number}x", project=project, local=is_local, channel="sense"
            )
        except HivenodeError:
            self.counts["refused"] += 1
            assert known, "only an assigned project's write can be refused"
            return None
        hive, since = hives.find(reply.hive), project and hives.assignment_of(project)
        if is_local:
            assert hive == hives.local.id
            self.members[hive] = (device.name,)
        else:
            assert hive in [each.hive if each else hives.first.id for each in (known, since)]
            assert hive == hives.first.id or hive in self.chosen[device.name[0], project]
        self.writes.append((device, project, hive))
        return hive

    async def write_locally(self):
        await self.write(is_local=True)

    async def assign(self, operation="hive_assign"):
        # A device that is left out of a hive could only assign for itself, which the last check does not
        # model.
        device = self.devices[self.random.choice(["a-desk", "a-laptop", "b-desk"])]
        hives = device.node.hives
        project, hive = self.random.choice(PROJECTS), self.random.choice([hives.first.id, *hives.further])
        await self._choose(operation, device, project, hive)

    async def _choose(self, operation, device, project, hive):
        hives, person = device.node.hives, device.name[0]
        known = hives.assignment_of(project)
        with suppress(HivenodeError):
            if operation == "hive_move":
                self.moves.add((person, project, hive))
            await device.call(operation, project=project, hive=hive.hex())
        if hives.assignment_of(project) != known:
            self.chosen[person, project].append(hives.assignment_of(project).hive)
            # The next choice must have a later time.
            await asyncio.sleep(0.002)

    async def share_a_name(self):
        """One person puts a project into the team's hive, and the other moves their own of that name."""
        desk, colleague, project = (
            self.devices["a-desk"],
            self.devices["b-desk"],
            self.random.choice(PROJECTS),
        )
        await self._choose("hive_assign", colleague, project, colleague.node.hives.find("team"))
        await self.write(colleague, project)
        await colleague.call("sync")
        await self._choose("hive_move", desk, project, desk.node.hives.find("personal"))

    async def move(self):
        await self.assign("hive_move")

    async def partition(self):
        self.network.split({device: self.random.randrange(2) for device in self.devices.values()})

    async def mend(self):
        self.network.split({})

    async def sync(self):
        await self._any_device().call("sync")

    async def restart(self):
        device = self._any_device()
        await device.stop()
        await device.start()

    def check(self):
        hive_of_entry, marks = {}, defaultdict(set)
        for device in self.devices.values():
            for hive, entries in device.holdings().items():
                assert device.name in self.members[hive], f"{device.name} has a hive that is not its own"
                for entry in entries:
                    assert hive_of_entry.setdefault(entry.id, hive) == hive, "an entry is in two hives"
                    for number in _MARK.findall(entry.body or b""):
                        marks[int(number)].add((device, hive))
        for number, (writer, project, hive) in enumerate(self.writes):
            assert (writer, hive) in marks[number], f"write {number} is lost"
            is_local = writer.node.hives.local and hive == writer.node.hives.local.id
            allowed = {hive} if is_local else self._reachable(project, hive)
            assert {each for _, each in marks[number]} <= allowed, f"write {number} has strayed"

    def _reachable(self, project, hive):
        """The hives to which moves could have carried a memory.

        A person's move takes only from their first hive, and from those that they chose for the project.
        """
        reached, size = {hive}, 0
        while size < len(reached):
            size = len(reached)
            for person, moved, to in self.moves:
                sources = {self.devices[f"{person}-desk"].node.hive.id, *self.chosen[person, project]}
                reached |= {to} if moved == project and sources & reached else set()
        return reached

    async def heal(self):
        await self.mend()
        for device in [*self.devices.values()] * 3:
            await device.call("sync")
        for device in self.devices.values():
            for project in PROJECTS:
                last = (self.chosen[device.name[0], project] or [device.node.hive.id])[-1]
                assert await self.write(device, project) == (
                    last if device.name in self.members[last] else None
                )
        self.check()


WEIGHTS = {
    History.write: 10,
    History.write_locally: 2,
    History.assign: 3,
    History.move: 3,
    History.partition: 2,
    History.mend: 2,
    History.sync: 3,
    History.restart: 1,
}


async def simulate(seed, steps=STEPS):
    """Raises if a promise is broken, and otherwise returns how often each step was taken."""
    random = Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        history = History(Path(folder), random)
        with history.network.in_force():
            try:
                await history.begin()
                drawn = random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=steps)
                for step in (History.share_a_name, *drawn):
                    history.counts[step.__name__] += 1
                    await step(history)
                    history.check()
                await history.heal()
            finally:
                for device in history.devices.values():
                    if device.node:
                        await device.stop()
    return history.counts


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzz.hives.simulate")
    parser.add_argument("--seed", type=int, default=Random().randrange(10**9), help="the first seed")
    parser.add_argument("--histories", type=int, help="by default 1, or no limit with --minutes")
    parser.add_argument("--minutes", type=float, default=math.inf, help="start no history after this long")
    options, total, count = parser.parse_args(), Counter(), 0
    most = 1 if options.histories is None and options.minutes == math.inf else options.histories
    deadline = time.monotonic() + options.minutes * 60
    for seed in itertools.islice(itertools.count(options.seed), most):
        print(f"seed {seed}", end="\r", flush=True)
        total += asyncio.run(simulate(seed))
        count += 1
        if time.monotonic() > deadline:
            break
    print(f"{count:,} histories hold: {', '.join(f'{name} {n:,}' for name, n in total.most_common())}")
    print(f"go on with --seed {options.seed + count}")


if __name__ == "__main__":
    main()
