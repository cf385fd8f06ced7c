"""One person's devices tell each other which hive each project is in, and which devices stay out.

1. A choice takes effect on its device at once, whatever that device's clock says.
2. A device is told neither the name of a hive that it is left out of, nor the names of its projects.
3. Devices that have all heard each other agree, and on a choice that no later one had seen.
"""

from collections import defaultdict
from itertools import permutations

from hivenode.crdt.hives.placements import OTHER_DEVICES, Placements
from hivenode.crdt.sync.frames import OwnHives, decode_frame, encode_frame

_PROJECTS = ["shop", "diary"]


class Person:
    def __init__(self, devices):
        self.devices = devices
        self._known = dict.fromkeys(devices, Placements())
        # By project, the assignments that some device has knowingly replaced.
        self._replaced = defaultdict(set)

    def _now_ms(self, device, random):
        # Few values, so that dates often tie or run backwards.
        return device.clock() // 10**7 + random.randint(-2, 2)

    def assign(self, device, hives, random):
        project, hive, known = random.choice(_PROJECTS), random.choice(hives), self._known[device]
        old = known.assignment_of(project)
        known = known.with_name(hive, "team").with_assignment(project, hive, self._now_ms(device, random))
        self._known[device], new = known, known.assignment_of(project)
        assert (new.hive, new.project) == (hive, project)
        if old and old.hive != hive:
            assert old.hive in new.earlier
            self._replaced[project].add((old.hive, old.time_ms))

    def exclude(self, device, hives, random):
        named, is_out = (
            random.choice([OTHER_DEVICES, *(each.key for each in self.devices)]),
            random.random() < 0.6,
        )
        known = self._known[device].with_exclusions(
            hives[-1], [named], self._now_ms(device, random), is_out=is_out
        )
        self._known[device] = known
        assert (hives[-1] in known.closed_to(named)) == is_out

    def tell(self, device, other):
        known = self._known[device]
        told = decode_frame(encode_frame(OwnHives(known.as_told_to(other.key)))).placements
        closed = known.closed_to(other.key)
        assert closed.isdisjoint(each.hive for each in told.names)
        assert closed.isdisjoint(each.hive for each in told.assignments if each.project)
        assert known.merged(self._known[other]) == self._known[other].merged(known)
        self._known[other] = self._known[other].merged(told)

    def heal(self):
        for device, other in [*permutations(self.devices, 2)] * 2:
            self.tell(device, other)
        first, *others = self._known.values()
        for project in _PROJECTS:
            chosen = {
                each and (each.hive, each.time_ms)
                for each in (k.assignment_of(project) for k in (first, *others))
            }
            assert len(chosen) == 1 and chosen.isdisjoint(self._replaced[project])
        assert all(known.exclusions == first.exclusions for known in others)
