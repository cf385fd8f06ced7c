"""Followed folders."""

import os
import shutil

import pytest

from hivenode.node.folders.notes import read_notes
from hivenode.node.text.erased import ErasedStrings
from tests.harness import Refusal, eventually, synced
from tests.node.access.test_scope import as_tool
from tests.node.search.test_semantic import restart

SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hI6"
RUNBOOK = f"""---
tags: [oncall]
aliases: [Shipping guide]
---
# Deploys

We deploy on Tuesdays. The token is {SECRET}.

```sh
# not a heading
make ship
```

Rolling back
------------

Run the quokka script.

## Left empty ##

## Afterwards
Tell the channel.
"""


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def cited(device, query, **fields):
    results = device.post("search", query=query, **{"scope": "sources", **fields})["results"]
    return [each["source"]["path"] for each in results if each["source"]]


@pytest.fixture
def vault(tmp_path):
    notes = {
        "ops/deploy.md": RUNBOOK,
        "ideas/pets.MD": "A quokka would make a poor office pet.",
        ".trash/old.md": "quokka",
    }
    return write(tmp_path / "vault", notes).resolve()


@pytest.mark.parametrize("saved", [RUNBOOK, "\ufeff" + RUNBOOK.replace("\n", "\r\n")])
def test_a_note_is_cut_at_its_headings(saved, tmp_path):
    (note,) = read_notes(write(tmp_path, {"a.md": saved}), ["a.md"], ErasedStrings())
    assert [(part.place, part.heading, part.text[:22]) for part in note.parts] == [
        (1, "", "tags: [oncall]\naliases"),
        (7, "Deploys", "We deploy on Tuesdays."),
        (17, "Deploys > Rolling back", "Run the quokka script."),
        (19, "Deploys > Left empty", "Left empty"),
        (22, "Deploys > Afterwards", "Tell the channel."),
    ]
    assert "[redacted]" in note.parts[1].text and "Shipping guide" in note.title


@pytest.mark.parametrize(
    "text",
    [
        "---\nA banner between two rules.\n---\nbody",
        "word " * 5_000 + "\n---\nafter",
        "x" * 5_000,
        "---\n" + "never: closed\n" * 2_000,
        "#\n##\n# Only a heading",
        "> " * 5_000 + "deep",
    ],
)
def test_no_text_of_an_odd_note_is_lost(text, tmp_path):
    (note,) = read_notes(write(tmp_path, {"a.md": text}), ["a.md"], ErasedStrings())
    kept = "".join(part.text for part in note.parts)
    assert list(filter(str.isalpha, kept)) == list(filter(str.isalpha, text))
    assert max(len(part.text) for part in note.parts) <= 1_000


def test_search_cites_notes_and_memories_come_first(desk, laptop, vault):
    before = {path: path.stat().st_mtime_ns for path in vault.rglob("*")}
    (source,) = desk.cli("source", "add", str(vault))["sources"]
    assert (source["notes"], source["collections"], source["project"]) == (2, ["ideas", "ops"], None)
    best = desk.cli("search", "how do I roll back a deploy?")["results"][0]
    assert (best["kind"], best["text"]) == ("passage", "Run the quokka script.")
    assert best["source"] == {
        "kind": "folder",
        "path": "ops/deploy.md",
        "heading": "Deploys > Rolling back",
        "line": 17,
        "collection": "ops",
        "folder": str(vault),
    }
    assert "> Run the quokka script." in desk.run("show", best["id"][:10]).stdout
    assert cited(desk, "quokka", collection="Ideas") == cited(desk, "quokka -script") == ["ideas/pets.MD"]
    assert cited(desk, "quokka", path="ops") == cited(desk, '"quokka script"') == ["ops/deploy.md"]
    assert cited(desk, "qokka", path="*/dep*.md") == ["ops/deploy.md"] and not cited(
        desk, "quokka", path="op"
    )
    with pytest.raises(Refusal, match="for memories"):
        desk.post("search", query="quokka", scope="sources", kind="fact")

    desk.remember("the quokka script needs root")
    assert (
        desk.found("quokka script")
        == desk.found("quokka", scope="memory")
        == ["the quokka script needs root"]
    )
    assert [each["kind"] for each in desk.post("search", query="quokka", scope="all")["results"]] == [
        "fact",
        "passage",
        "passage",
    ]
    assert "office pet" in desk.post("context", query="office pet")["text"]

    synced(desk, laptop)
    assert not (desk.holders(SECRET.lower()) or laptop.holders("tuesdays") or cited(laptop, "quokka"))
    assert desk.cli("source", "remove", str(vault))["sources"] == []
    assert not (cited(desk, "quokka") or desk.holders("tuesdays"))
    assert {path: path.stat().st_mtime_ns for path in vault.rglob("*")} == before


def test_edits_renames_and_deletions_show_also_after_the_node_was_down(desk, vault):
    desk.post("source_add", path=str(vault))
    write(vault, {"ops/deploy.md": "We ship on Mondays.", "new/deep/todo.md": "Feed the wombat."})
    eventually(lambda: cited(desk, "Mondays wombat", path="new") and not cited(desk, "Tuesdays"))
    (vault / "ideas").rename(vault / "archive")
    eventually(lambda: cited(desk, "quokka") == ["archive/pets.MD"])
    shutil.rmtree(vault / "new")
    # The activity log rightly keeps the query.
    eventually(lambda: not (cited(desk, "wombat") or {*desk.holders("wombat")} - {desk.home.activity_file}))

    desk.kill()
    status = (vault / "ops/deploy.md").stat()
    write(vault, {"ops/deploy.md": "We ship on Fridays."})
    os.utime(vault / "ops/deploy.md", ns=(status.st_atime_ns, status.st_mtime_ns))
    (vault / "archive/pets.MD").rename(vault / "pets.md")
    desk.start()
    eventually(lambda: cited(desk, "Fridays") and cited(desk, "quokka") == ["pets.md"])

    desk.stop()
    for shard in desk.home.passages_folder.rglob("*.shard"):
        shard.write_bytes(shard.read_bytes()[:-5])
    desk.start()
    eventually(lambda: cited(desk, "Fridays") and cited(desk, "quokka"))


def test_a_folder_that_goes_away_keeps_its_index_and_is_followed_when_it_returns(desk, vault):
    desk.post("source_add", path=str(vault))
    away = vault.rename(vault.with_name("away"))
    eventually(lambda: "cannot be read" in (desk.post("source_list")["sources"][0]["problem"] or ""))
    assert cited(desk, "Tuesdays")
    shutil.copytree(write(away, {"more.md": "a wombat"}), vault)
    eventually(lambda: cited(desk, "wombat"))


def test_a_bad_file_costs_only_itself_and_is_reported(desk, vault, tmp_path):
    bad = {"binary.md": b"\x89PNG\0\0", "half.md": "café".encode()[:-1], "huge.md": b"word " * 1_100_000}
    settings = {
        ".obsidian/templates.json": '{"folder": "Templates"}',
        "templates/daily.md": "{{date}} quokka",
    }
    write(
        vault,
        {
            **bad,
            **settings,
            "empty.md": "",
            "ru.md": "Мы развёртываем приложения по вторникам, и это не сложно.",
        },
    )
    os.mkfifo(vault / "pipe.md")
    (vault / "ops/loop").symlink_to(vault)
    (vault / "again").symlink_to(vault / "ops")
    (vault / "linked").symlink_to(write(tmp_path / "elsewhere", {"far.md": "a far wombat"}))

    (source,) = desk.post("source_add", path=str(vault))["sources"]
    assert [each["where"] for each in source["problems"]] == [*bad, "templates"]
    assert sorted(cited(desk, "quokka")) == ["ideas/pets.MD", "ops/deploy.md"]
    assert (cited(desk, "wombat"), cited(desk, "приложение")) == (["linked/far.md"], ["ru.md"])

    # A project's tokens see a folder that is tied to it, so a link in it must not lead them anywhere else.
    (source,) = desk.post("source_add", path=str(vault), project="mine")["sources"]
    assert "linked" in [each["where"] for each in source["problems"]] and not cited(desk, "wombat")
    for path, cause in (
        (vault / "ops", "followed already"),
        (vault / "ru.md", "not a folder"),
        (desk.path, "own home"),
    ):
        with pytest.raises(Refusal, match=cause):
            desk.post("source_add", path=str(path))


def test_a_token_sees_only_the_folders_that_are_tied_to_its_project(desk, vault, repository):
    write(repository, {"docs/guide.md": "The quokka guide."})
    for folder in (vault, "docs"):
        desk.cli("source", "add", str(folder), cwd=repository)
    assert len(cited(desk, "quokka", project="example.invalid/shop")) == 3
    assert "guide.md" not in cited(desk, "quokka", project="another")
    hidden = desk.post("search", query="office pet")["results"][0]["id"]
    for options in (("--project", "example.invalid/shop"), ()):
        tool = as_tool(desk, *options)
        assert [each["text"] for each in tool("search", query="quokka")["results"]] == ["The quokka guide."]
        assert (tool("show", id=hidden), tool("source_list")) == ("not_found", "unauthorized")


def test_a_large_folder_is_read_by_other_processes_and_never_seen_half_built(desk, tmp_path):
    filler = "Some ordinary words about nothing much.\n\n" * 250
    vault = write(tmp_path / "big", {f"{number}.md": f"{filler}marker{number % 2}" for number in range(230)})
    counts = set()
    with desk.launch("source", "add", str(vault), may_fork=True) as adding:
        while adding.poll() is None:
            counts.add(len(cited(desk, '"marker1"', limit=-1)))
    assert counts | {len(cited(desk, '"marker1"', limit=-1))} == {0, 115}
    write(vault, {"1.md": "changed"})
    eventually(lambda: len(cited(desk, '"marker1"', limit=-1)) == 114)


def test_passages_are_found_by_meaning_and_keep_their_vectors_through_an_edit(desk, vault, model_folder):
    def is_embedded():
        return desk.post("source_list")["sources"][0]["without_vectors"] == 0

    desk.post("source_add", path=str(write(vault, {"dog.md": "The office dog is called Biscuit."})))
    assert not cited(desk, "puppy's name")
    restart(desk, model_folder)
    eventually(is_embedded)
    assert cited(desk, "puppy's name")[0] == "dog.md" and not cited(desk, "quantum chromodynamics")
    write(vault, {"ops/deploy.md": "Invoices go out monthly."})
    eventually(lambda: cited(desk, "when are customers billed?")[:1] == ["ops/deploy.md"] and is_embedded())
    assert cited(desk, "puppy's name")[0] == "dog.md"
    assert sum(file.stat().st_size // 400 for file in desk.path.rglob("*.vectors")) == 3
