"""What is expected of every home that holds one set of entries, worked out once for all of them."""

from propcache import cached_property

from fuzz.reference.government import Government
from fuzz.reference.memories import judge


class Expected:
    def __init__(self, entries, hive_id):
        self.government, self._hive_id = Government(entries), hive_id
        # The views and tables that have passed every check, and the view digest with which 0.1.0 has.
        self.derived = self.first_release_digest = None

    @cached_property
    def memories(self):
        return judge(self.government, self._hive_id)


class Expectations:
    def __init__(self, hive_id):
        self._hive_id, self._by_set = hive_id, {}

    def of(self, home):
        entries = home.entries()
        key = frozenset((entry.id, entry.body) for entry in entries)
        if key not in self._by_set:
            self._by_set[key] = Expected(entries, self._hive_id)
        return self._by_set[key]
