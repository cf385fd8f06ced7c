"""A replica that puts off its refolds ends with the views of one that never does.

Entries arrive in any order, and only a little of the backlog is done between them. So they keep meeting
subjects that a change of authority has not reached yet, and further changes pile up on unfinished ones.
"""

from random import Random

from fuzz import checks
from fuzz.caches import cached_decoding
from fuzz.simulate import simulate
from fuzz.world import shuffled
from hivenode.crdt.log.entry import verify

_HISTORIES = 22


def replay_with_backlog(scenario, random):
    """Returns the home, and how many entries met a subject that was out of date."""
    home, met = scenario.world.outsider(), 0
    home.hive.refolded_at_once = 1
    entries = [verify(entry) for entry in scenario.homes[0].entries()]
    for entry in shuffled(entries, random):
        met += not entry.is_act and home.read().is_out_of_date(entry.subject)
        home.ingest([entry])
        with home.write() as replica:
            replica.refold_backlog(2 if random.random() < 0.1 else 0)
    wanted = set(home.read().wanted())
    home.ingest(entry for entry in entries if entry.id in wanted)
    with home.write() as replica:
        replica.refold_backlog(None)
    return home, met


@cached_decoding()
def test_the_views_are_right_once_the_backlog_is_done():
    met = 0
    for seed in range(_HISTORIES):
        home, count = replay_with_backlog(simulate(seed, checks_each_step=False), Random(seed))
        assert not home.read().backlog
        checks.check_views_match_rebuild(home)
        met += count
    assert met > 10
