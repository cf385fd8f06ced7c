"""Notes on real nodes."""

import pytest

from tests.harness import Refusal, synced

PLAN = "# Plan 🐝\n\n先重启缓存服务，然后迁移数据库。\n\nShip on Friday.\n"


def read(device, name="plan", **fields):
    return device.post("note_read", name=name, **fields)


def test_partitioned_edits_merge(desk, laptop):
    desk.cli("note", "write", "plan", stdin="\ufeff" + PLAN.replace("\n", "\r\n"))
    synced(desk, laptop)
    laptop.stop()
    desk.post("note_write", name="plan", text=PLAN.replace("🐝", "🐝🍯").replace("缓存", "队列"))
    desk.stop()
    laptop.start().post(
        "note_write", name="Plan", text=PLAN.replace("数据库", "索引").replace("Friday", "Monday 👩‍💻")
    )
    laptop.post("note_append", name="plan", text="Tell support.")
    synced(desk.start(), laptop)
    merged = "# Plan 🐝🍯\n\n先重启队列服务，然后迁移索引。\n\nShip on Monday 👩‍💻.\nTell support.\n"
    assert read(desk) == read(laptop) and desk.run("note", "read", "plan").stdout == merged
    edits = desk.cli("note", "history", "plan")["edits"]
    assert len(edits) == 4 and read(desk, version=edits[0]["version"])["text"] == PLAN
    assert desk.post("doctor")["findings"] == [] and "Error" not in desk.home.output_file.read_text()


def test_a_write_changes_only_what_differs_from_its_base(desk, tmp_path):
    base = desk.post("note_write", name="plan", text=PLAN)["version"]
    desk.cli("note", "append", "plan", "Tell support.")
    written = desk.cli("note", "write", "plan", "--base", base, stdin=PLAN.replace("Friday", "Monday"))
    assert written["text"].endswith("Monday.\nTell support.\n")
    assert desk.post("note_write", name="plan", text=written["text"])["version"] == written["version"]
    assert desk.refused("note", "write", "plan", "--base", "abcdef", stdin="x")["code"] == "stale"
    assert desk.refused("note", "write", "plan", stdin="")["code"] == "invalid"
    assert desk.refused("note", "write", "plan", stdin="x" * 250_001)["code"] == "too_large"

    editor = f"{desk.executable} note append plan Meanwhile. && sed -i.bak s/Monday/Tuesday/"
    edited = desk.cli("note", "edit", "plan", env={"VISUAL": editor, "TMPDIR": str(tmp_path)})
    assert edited["text"].endswith("Tuesday.\nTell support.\nMeanwhile.\n")
    assert not list(tmp_path.glob("hivenode-note-*.md"))


def test_search_finds_a_note_by_its_name(desk):
    desk.post("note_write", name="zebra runbook", text="restart the workers")
    assert desk.found("zebra") == desk.found('"zebra runbook"') == ["restart the workers"]
    assert desk.found("workers -zebra") == []


def test_search_scope_secrets_and_links(desk):
    filler = "".join(f"Step {number} checks service{number}.\n" for number in range(300))
    text = f"See [[Layout]] and [[missing|this]], not `[[code]]`.\n{filler}Then drain the zebra queue.\n"
    note = desk.post("note_write", name="runbook", project="shop", text=text + "password=hunter2hunter2\n")
    assert note["redacted"] and "hunter2" not in note["text"] and note["links"] == ["layout", "missing"]
    desk.post("note_append", name="layout", text="src holds \x1b[2J the code")
    assert "\x1b" not in desk.run("note", "read", "layout").stdout
    (found,) = desk.post("search", query="zebra queue", project="shop")["results"]
    assert (found["name"], "drain the zebra" in found["text"], len(found["text"]) < 500) == (
        "runbook",
        True,
        True,
    )
    assert "drain the zebra" in desk.post("context", query="zebra queue")["text"]
    assert desk.found("zebra", project="blog") == []
    assert [each["name"] for each in desk.cli("note", "list", "--project", "blog")["notes"]] == ["layout"]
    assert read(desk, "layout", project="shop")["backlinks"] == ["runbook"]
    (finding,) = desk.cli("audit")["findings"]
    assert finding["problem"] == "broken_link" and "[[missing]]" in finding["advice"]
    with pytest.raises(Refusal, match="no note"):
        read(desk, "runbook", project="blog")
    with pytest.raises(Refusal, match="for or against"):
        desk.post("retract", id=note["id"], channel="sense")


def test_brackets_in_a_shared_skills_code_are_no_broken_links(desk):
    files = {"SKILL.md": "Tidy the tables.", "tidy.py": "df[['name']]\n", "rules.toml": "[[rules]]\n"}
    desk.post("skill_share", name="tidy", files=[{"path": path, "text": files[path]} for path in files])
    assert desk.post("audit")["findings"] == []


def test_forget_and_erase(desk, laptop):
    note = desk.post("note_write", name="plan", text="the key is quokka\nkeep this\n")
    desk.post("note_write", name="plan", text="the key is quokka wombat\nkeep this\n")
    desk.cli("owner", "forget", note["id"])
    assert desk.refused("note", "read", "plan")["code"] == "forgotten"
    assert desk.refused("note", "append", "plan", "more")["code"] == "forgotten"
    assert desk.found("quokka") == desk.post("note_list")["notes"] == []
    desk.cli("owner", "unforget", note["id"])

    synced(desk, laptop)
    desk.cli("owner", "erase", "--containing", "--yes", stdin="Quokka Wombat")
    synced(desk, laptop)
    assert (
        laptop.post("note_append", name="plan", text="and this")["text"]
        == "the key is [erased]\nkeep this\nand this\n"
    )
    assert desk.holders("quokka") == laptop.holders("quokka") == []
    assert desk.refused("note", "write", "plan", "--base", note["version"], stdin="x")["code"] == "stale"

    desk.cli("owner", "erase", note["id"], "--yes")
    assert desk.holders("keep this") == [] and desk.refused("note", "read", "plan")["code"] == "forgotten"
    desk.post("note_append", name="plan", text="a new plan")
    synced(desk, laptop)
    assert read(laptop)["text"] == "a new plan\n"


def test_an_edit_that_others_built_on_outlives_its_device(desk, laptop):
    laptop.post("note_append", name="plan", text="built on")
    synced(desk, laptop)
    desk.post("note_append", name="plan", text="the owner's line")
    synced(desk, laptop)
    laptop.post("note_append", name="plan", text="vandalism")
    synced(desk, laptop)
    desk.cli("owner", "revoke", "laptop", "--keep-nothing")
    assert read(desk)["text"] == "built on\nthe owner's line\n"


def test_an_erase_finds_what_only_an_earlier_version_spelled(desk):
    for text in ("login: maple-north", "login: maple-quokka", "login: see the vault, Hauptstraße 12."):
        desk.post("note_write", name="plan", text=text)
    desk.post("here", session="s", intent="change maple-quokka")
    desk.cli("owner", "erase", "--containing", "--yes", stdin="maple-quokka")
    assert desk.holders("quokka") == [] and desk.post("who")["sessions"][0]["intent"] is None
    desk.cli("owner", "erase", "--containing", "--yes", stdin="hauptstrasse 12")
    assert read(desk)["text"] == "login: see the vault, [erased]."


def test_a_global_note_from_within_a_project(desk):
    write = {"name": "plan", "project": "shop", "text": "one\ntwo\n"}
    base = desk.post("note_write", name="plan", text="one\n")["version"]
    retried = [desk.post("note_write", base=base, **write) for _ in range(2)][-1]
    assert (retried["project"], retried["text"]) == (None, "one\ntwo\n")
    with pytest.raises(Refusal, match="--global"):
        desk.post("note_append", **write)
    desk.cli("owner", "forget", desk.remember("the office moves to the harbour in March")["id"])
    for operation, fields in (("note_append", {"name": "plan"}), ("handoff", {})):
        with pytest.raises(Refusal, match="forgotten"):
            desk.post(operation, text="The office moves to the harbour in March.", **fields)


def test_a_note_that_two_devices_import_while_apart_has_its_text_once(desk, laptop):
    items = [{"kind": "note", "name": "Runbook", "text": "step one\nstep two\n"}]
    laptop.stop()
    desk.post("import_many", tag="t", items=items)
    desk.post("note_write", name="Runbook", text="step 1\nstep two\n")
    desk.stop()
    laptop.start().post("import_many", tag="t", items=items)
    laptop.post("note_append", name="Runbook", text="step three")
    synced(desk.start(), laptop)
    assert read(desk, "Runbook")["text"] == "step 1\nstep two\nstep three\n"


def test_lists_are_filtered_and_paged(shared):
    at = {"project": "paging"}
    for name in ("Deploy web", "deploy jobs", "rota"):
        shared.post("note_write", name=name, text=f"{name} [[Rota]]" if name != "rota" else "1", **at)
    shared.post(
        "wiki_compile", domain="ops", title="Deploys", content="Jobs restart.", entities=["Jobs"], **at
    )

    def names(**fields):
        found = shared.post("note_list", **fields, **at)
        return [note["name"] for note in found["notes"]], found["omitted"]

    assert names(without_wiki=True, offset=1, limit=1) == (["Deploy web"], 1)
    assert names(linking_to="ROTA") == (["deploy jobs", "Deploy web"], 0)
    assert names(names=["ROTA", "absent"]) == (["rota"], 0) and names(names=[]) == ([], 0)
    assert len(shared.cli("note", "list", "--matching", "WEB dep", "--project", "paging")["notes"]) == 1

    pages = shared.post("wiki_list", domain="ops", offset=1, **at)
    assert [(page["title"], page["gist"]) for page in pages["pages"]] == [("Jobs", "Jobs restart.")]
    assert shared.post("wiki_list", domain="ops", kind="raw", limit=0, **at)["omitted"] == 1

    versions = [shared.post("note_append", name="rota", text=line, **at)["version"] for line in "234"]
    history = shared.post("note_history", name="rota", offset=1, limit=2, **at)
    assert ([edit["version"] for edit in history["edits"]], history["omitted"]) == (versions[:2], 1)
