"""The soak's parts, and the bounds that it rests on. The soak itself takes an hour: `make soak`."""

import asyncio
import sys
import threading
import tracemalloc
from unittest import mock

import pytest

from hivenode.node.access import tokens
from hivenode.node.access.scope import Scope
from hivenode.node.events.journal import MOST_WAITING, EventJournal
from hivenode.node.text.erased import ErasedStrings
from tests.faults.checkups import require_agreement
from tests.faults.soak.gauges import Sample, allowed_growth, excesses, sample
from tests.faults.soak.traffic import Traffic


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_the_traffic_is_answered_and_a_file_past_its_bound_is_noticed(desk, new_device):
    traffic = Traffic(desk, new_device("laptop"), new_device("visitor"))
    before = sample(desk)
    for _ in range(10):
        traffic.next_session()
    assert sample(desk).entries > before.entries
    require_agreement(*traffic.staying, traffic.visitor)
    desk.home.output_file.write_bytes(bytes(20_000))
    with pytest.raises(AssertionError, match=r"past their bounds.*node\.out"):
        sample(desk)


@pytest.mark.parametrize("measure", allowed_growth(Sample(), Sample()))
def test_steady_growth_fails_and_warming_up_and_bursts_do_not(measure):
    def excesses_of(values):
        return excesses([Sample(**{measure: value}) for value in values])

    assert excesses_of(200 * number for number in range(120)) == [measure]
    assert excesses_of(10_000 * min(number, 40) for number in range(120)) == []
    assert excesses_of(10_000 * number * (number % 5 != 0) for number in range(120)) == []


def test_quotas_keep_nothing_of_tokens_that_are_long_gone():
    quotas, hours = tokens.Quotas(), iter(range(0, 10**9, 3_600))
    with mock.patch.object(tokens.time, "monotonic", lambda: next(hours)):
        tracemalloc.start()
        for number in range(2_000):
            with quotas.spending(Scope(id=b"%d" % number, writes_per_hour=10), 1):
                pass
        kept_bytes, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    assert kept_bytes < 50_000


def test_events_do_not_pile_up_behind_a_slow_disk(tmp_path):
    journal = EventJournal((tmp_path / "older", tmp_path / "newer"), ErasedStrings)
    disk_answers, described = threading.Event(), []

    def describe():
        described.append(disk_answers.wait())

    for _ in range(2 * MOST_WAITING):
        journal.add_later(describe)
    disk_answers.set()
    asyncio.run(journal.read(len))
    journal.add_later(describe)
    journal.close()
    assert len(described) == MOST_WAITING + 1
