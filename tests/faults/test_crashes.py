"""`kill -9` at random, under writes, sync, erases and reindexing. `make crashes` runs it 200 times."""

import itertools
import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPException

import pytest

from hivenode.cli.owner.key import read_sealed, unseal
from hivenode.cli.owner.signing import AUTHORITY, sign_in_turn
from hivenode.cli.transport import post
from hivenode.crdt.governance.bodies import Erase
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.views.authoring import Author
from hivenode.node.clock import now_ms
from hivenode.node.home.layout import Endpoint
from hivenode.node.schema.governance import PrepareAct, SubmitActs
from tests.harness import PASSPHRASE, synced

pytestmark = pytest.mark.fresh_processes

KILLS = int(os.environ.get("KILLS", "6"))
CUT_OFF = (OSError, HTTPException, ValueError)


def erase(device, owner, memory):
    """As `owner erase` does, without unsealing the key each time or waiting for the files."""
    endpoint = Endpoint(**device.endpoint)
    slot = post(endpoint, PrepareAct(ids=[memory["id"]]), None)
    body = Erase(subjects=tuple((target.subject, (target.memory,)) for target in slot.targets))
    [act] = sign_in_turn(owner, slot.seq, slot.parents, [(AUTHORITY, body)])
    post(endpoint, SubmitActs([act.encode()]), None)


@pytest.mark.timeout(60 * KILLS)
def test_every_acknowledged_write_survives_and_search_agrees_with_the_store(desk, laptop):
    chance, numbers = random.Random(KILLS), itertools.count()
    owner = Author(Signer(unseal(read_sealed(desk.home), PASSPHRASE)), now_ms, os.urandom)
    desk.remember_all(f"filler {n}" for n in range(2_500))
    acknowledged, cut_short = [], Counter()

    def write(device, stop, tag):
        with suppress(*CUT_OFF):
            while not stop.is_set():
                texts = [f"word{next(numbers)}x" for _ in range(chance.choice([1, 1, 5]))]
                device.remember_all(texts, tags=[tag])
                acknowledged.extend(texts)
                time.sleep(0.005)

    def disturb(victim, during):
        try:
            victim.post({"writes": "sync", "erase": "sync", "reindex": "reindex"}[during])
        except CUT_OFF:
            cut_short[during] += 1

    for kill in range(KILLS):
        victim, during = chance.choice([desk, laptop]), ("writes", "erase", "reindex")[kill % 3]
        stop, first, tag, marker = threading.Event(), len(acknowledged), f"round{kill}", f"zqx{kill}zqx"
        to_erase = desk.remember(f"the marker is {marker}")
        laptop.post("sync")
        with ThreadPoolExecutor(4) as pool:
            jobs = [pool.submit(write, device, stop, tag) for device in (desk, laptop, victim)]
            try:
                time.sleep(chance.uniform(0.05, 0.2))
                if during == "erase":
                    erase(desk, owner, to_erase)
                jobs.append(pool.submit(disturb, victim, during))
                time.sleep(chance.uniform(0.01, 0.3))
                victim.kill()
            finally:
                stop.set()
        assert [job.result() for job in jobs] == [None] * 4
        victim.start()
        synced(desk, laptop)
        for device in (desk, laptop):
            assert set(acknowledged[first:]) <= set(device.found(tag=tag, limit=1000))
            assert device.post("search", limit=0)["omitted"] == device.status()["memories"]
            assert bool(device.holders(marker)) == (during != "erase")

    for device in (desk, laptop):
        assert device.post("doctor")["findings"] == []
        stored, cursor = set(), "0"
        while (page := device.post("feed", after=cursor, limit=-1))["events"]:
            stored |= {event["memory"]["text"] for event in page["events"] if event["memory"]}
            cursor = page["cursor"]
        assert set(acknowledged) <= stored
    print(f"{KILLS} kills, {len(acknowledged)} acknowledged writes; cut short: {dict(cut_short)}")
