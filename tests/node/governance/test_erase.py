"""Erasing, judged by the bytes in every file."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import Refusal, eventually, synced

MARKER = "zqxjkv7wmarker"


def holders(*devices):
    return [path for device in devices for path in device.holders(MARKER)]


def test_no_file_of_any_device_keeps_the_string(desk, laptop, new_device):
    offline = desk.admit(new_device("offline"))
    kept = desk.remember("the proxy needs a login")
    desk.remember(f"the proxy login is {MARKER}", project="shop")
    laptop.remember(f"{MARKER.upper()} " + "fills several pages " * 900, entities=[MARKER], key=MARKER)
    laptop.post(
        "support",
        id=eventually(lambda: laptop.post("search", query="needs")["results"])[0]["id"],
        channel="sense",
        why=f"typed {MARKER}",
    )
    desk.remember("a tag can leak too", tags=[MARKER])
    desk.post("entity_alias", alias=MARKER, name="proxy")
    desk.cli("owner", "forget", desk.remember(f"forgotten, and holds {MARKER}")["id"])
    # Enough to move all of that from memory into the index's files.
    desk.remember_all(f"filler number {n}" for n in range(2_100))
    synced(desk, laptop, offline)
    for device in (desk, laptop, offline):
        device.index_written()
        assert {path.parent.name for path in holders(device)} == {"store", "index"}
    offline.stop()

    before = desk.digests()
    preview = desk.cli("owner", "erase", "--containing", stdin=f"\ufeff{MARKER}\r\n")
    assert (preview["erased"], preview["memories"], preview["entries"]) == (False, 3, 3)
    assert "loses its effect" in preview["preview"][-1]["effect"]
    assert MARKER not in str(preview).lower()
    assert desk.digests() == before

    done = desk.cli("owner", "erase", "--containing", "--yes", stdin=MARKER)
    assert (done["erased"], done["unconfirmed"]) == (True, ["offline"])
    assert holders(desk, laptop) == []
    assert "yet to confirm an erase: offline" in desk.status()["warnings"]

    offline.cli("sync")
    late = desk.admit(new_device("late"))
    everyone = (desk, laptop, offline, late)
    synced(*everyone)
    assert desk.cli("sync")["unconfirmed"] == []
    assert holders(*everyone) == []
    for device in everyone:
        assert device.post("sync")["wanted_bodies"] == 0
        assert device.found(MARKER, state="all") == []
        assert device.post("show", id=kept["id"])["state"] == "asserted"
        assert len(device.found("filler", limit=1000)) == 1000


def test_erased_text_is_refused_even_from_a_device_that_had_not_heard(desk, laptop):
    laptop.stop()
    memory = desk.remember(f"The login is {MARKER}")
    assert desk.cli("owner", "erase", memory["id"][:8], "--yes")["unconfirmed"] == ["laptop"]
    desk.stop()
    laptop.start().remember(f"the login is {MARKER}.", project="another")
    desk.start()
    synced(desk, laptop)
    assert holders(desk, laptop) == []
    for attempt in (
        lambda: laptop.remember(f"the login is {MARKER}"),
        lambda: laptop.post("show", id=memory["id"]),
    ):
        with pytest.raises(Refusal, match="erased"):
            attempt()
    assert holders(laptop) == []


def test_one_entry_loses_its_effect(desk):
    memory = desk.remember("builds need the VPN")
    desk.post("retract", id=memory["id"], agent="rude", channel="sense", why=MARKER)
    [entry] = [e["entry"] for e in desk.post("show", id=memory["id"])["evidence"] if e["agent"] == "rude"]
    desk.cli("owner", "erase", "--entry", entry[:10], "--yes")
    assert desk.post("show", id=memory["id"])["state"] == "asserted"
    assert holders(desk) == []


def test_writes_and_searches_go_on_while_it_compacts(desk):
    memory = desk.remember(f"the login is {MARKER}")
    desk.remember_all(f"filler {n} " + "padding " * 100 for n in range(3_000))
    done = threading.Event()

    def keep_writing(writer):
        texts = []
        while not done.is_set():
            texts.append(desk.remember(f"during w{writer}n{len(texts)}")["text"])
            assert desk.found(texts[-1].split()[1])[0] == texts[-1]
        return texts

    with ThreadPoolExecutor(2) as pool:
        writers = [pool.submit(keep_writing, writer) for writer in range(2)]
        try:
            desk.cli("owner", "erase", memory["id"], "--yes")
        finally:
            done.set()
    written = [text for writer in writers for text in writer.result()]
    assert len(written) > 20
    assert holders(desk) == []
    desk.kill()
    assert desk.start().status()["memories"] == 3_000 + len(written)


@pytest.mark.parametrize("stdin", ["", " \n", "abc"])
def test_string_that_would_match_almost_anything_is_refused(shared, stdin):
    assert shared.refused("owner", "erase", "--containing", "--yes", stdin=stdin)["code"] == "invalid"


def test_field_names_are_not_content(shared):
    shared.remember("anything at all")
    assert shared.cli("owner", "erase", "--containing", "--yes", stdin="normalisation")["erased"] is False


def test_preview_hides_the_string_in_an_agents_name_whatever_its_case(shared):
    memory = shared.remember("a fact that a careless agent supports")
    shared.post("support", id=memory["id"], agent="bot-Hunter22Pass", channel="sense")
    plan = shared.run("owner", "erase", "--containing", stdin="Hunter22Pass")
    plan = (plan.stdout + plan.stderr).lower()
    assert "bot-[the string]'s support" in plan and "hunter22pass" not in plan


def test_terminal_hides_the_string_and_asks_first(shared):
    shared.remember(f"typed at a terminal: {MARKER}")
    with shared.at_terminal("owner", "erase", "--containing") as terminal:
        terminal.answer("String to erase", MARKER)
        terminal.answer("Erase 1 memory, for good?", "y")
        assert terminal.finish() == 0
        assert MARKER not in terminal.screen
    assert holders(shared) == []


@pytest.mark.parametrize("letter", ["漢", "𠀋"])
def test_a_string_is_erased_from_a_note_that_merging_made_larger_than_an_entry(desk, laptop, letter):
    desk.post("note_write", name="plan", text=f"the login is {MARKER}\n")
    synced(desk, laptop)
    laptop.stop()
    desk.post("note_append", name="plan", text=letter * 185_000)
    desk.stop()
    laptop.start().post("note_append", name="plan", text="字" * 185_000)
    synced(desk.start(), laptop)
    merged = desk.post("note_read", name="plan")["text"]
    assert len(merged) > 370_000

    desk.cli("owner", "erase", "--containing", "--yes", stdin=MARKER)
    synced(desk, laptop)
    assert holders(desk, laptop) == []
    assert laptop.post("note_read", name="plan")["text"] == merged.replace(MARKER, "[erased]")
