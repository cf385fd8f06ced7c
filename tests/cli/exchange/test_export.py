"""Exports and capsules."""

import base64
import json

import pytest
from markdown_it import MarkdownIt

from tests.harness import eventually

AWKWARD = [
    "no",
    "1.10",
    "---\n# 缓存 🐝\n```\n<script>x</script>\n\n- a: b",
    "bell \x07 and\r return \u2028 here",
]


def comparable(file):
    lines = [json.loads(line) for line in file.read_bytes().splitlines()]
    texts = {line["id"]: line["text"] for line in lines}
    fields = (
        "kind",
        "text",
        "name",
        "project",
        "tags",
        "entities",
        "key",
        "why",
        "state",
        "valid_until",
        "author",
    )
    return sorted(
        json.dumps(
            [
                *(line[name] for name in fields),
                [texts[each] for each in (*line["replaces"], *line["informed"])],
                texts.get(line["instead"]),
            ]
        )
        for line in lines
    )


@pytest.mark.parametrize("form", ["jsonl", "markdown"])
def test_a_round_trip_through_a_new_hive(desk, new_device, tmp_path, form):
    for port in (1, 2, 1):
        fact = desk.remember(
            f"the port is {port}", key="port", project="shop", tags=["no", "1.10"], entities=["Db"]
        )
    decision = desk.post("decide", text="chose Postgres over Mongo", why="joins: yes", informed=[fact["id"]])
    desk.remember("sharding by hand", kind="dead_end", instead=decision["id"], valid_until="2999-01-01")
    desk.post("idea", text="perhaps the cache")
    desk.post("task_done", id=desk.post("task_add", text="ship it")["id"])
    desk.post("note_write", name="plan", text="# Plan\n\n[[x]]\n")
    desk.remember_all(AWKWARD)
    hidden = desk.remember("a private remark")
    desk.cli("export", tmp_path / "out", "--format", form)
    desk.cli("owner", "forget", hidden["id"])
    assert desk.cli("export", tmp_path / "out", "--format", form)["exported"] == 11
    desk.cli("export", tmp_path / "before.jsonl")

    other = new_device("other")
    other.cli("init")
    reports = [other.cli("import", tmp_path / "out", "--channel", "told") for _ in range(2)]
    assert [(each["imported"], each["problems"]) for each in reports] == [(11, []), (0, [])]
    other.cli("export", tmp_path / "after.jsonl")
    assert comparable(tmp_path / "after.jsonl") == comparable(tmp_path / "before.jsonl")
    for page in (tmp_path / "out").glob("*/*.md"):
        head, body = page.read_text().split("\n---\n\n", 1)
        assert head.startswith("---\ntype: ") and "<script>" not in MarkdownIt().render(body)


def test_an_export_leaves_other_files_alone(shared, tmp_path):
    shared.cli("export", tmp_path / "out", "--format", "markdown")
    (tmp_path / "out" / "fact").mkdir(exist_ok=True)
    (own := tmp_path / "out" / "fact" / "meeting-202603011230.md").write_text("mine")
    shared.cli("export", tmp_path / "out")
    assert shared.refused("export", own)["code"] == "conflict" and own.read_text() == "mine"


def test_a_capsule_is_signed_sealed_and_reviewed(desk, shared, new_device, tmp_path):
    fact = desk.remember("staging db port is 5433", project="shop")
    desk.post("note_write", name="plan", text="先迁移数据库 Überwachung", project="shop")
    desk.remember("a global remark")
    file, secret = tmp_path / "shop.capsule", {"HIVENODE_CAPSULE_PASSPHRASE": "open sesame"}
    assert desk.refused("capsule", "export", file)["code"] == "invalid"
    made = desk.cli(
        "capsule", "export", file, "--project", "shop", "--encrypt", "--expires", "7d", env=secret
    )
    assert made["exported"] == 2 and b"5433" not in base64.b64decode(json.loads(file.read_text())["data"])

    outsider, plan = new_device("outsider"), "先迁移数据库 Überwachung"
    for query, text in (("which ports?", fact["text"]), ("数据库", plan), ("Überw", plan)):
        found = outsider.cli("capsule", "search", file, query, "--signer", made["signer"], env=secret)[
            "results"
        ]
        assert [each["text"] for each in found] == [text]
    assert (
        outsider.refused("capsule", "search", file, env={"HIVENODE_CAPSULE_PASSPHRASE": "x"})["code"]
        == "unauthorized"
    )
    assert shared.cli("capsule", "import", file, env=secret)["held"] == 2
    assert (
        shared.found() == []
        and [item["reason"] for item in shared.post("review")["items"]] == ["capsule"] * 2
    )
    assert "It came from outside the hive, in a capsule:" in shared.run("review").stdout
    shared.cli("owner", "approve", shared.post("review")["items"][0]["id"])
    assert len(shared.post("context")["ids"]) == 1

    desk.cli("capsule", "export", file, "--id", fact["id"], "--expires", "3s")
    capsule = json.loads(file.read_text())
    altered = base64.b64decode(capsule["data"]).replace(b"5433", b"6666")
    (tmp_path / "altered").write_text(json.dumps({**capsule, "data": base64.b64encode(altered).decode()}))
    assert "altered" in outsider.refused("capsule", "search", tmp_path / "altered")["message"]
    eventually(lambda: "expired" in outsider.run("capsule", "search", file).stderr)
