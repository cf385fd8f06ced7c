"""What is written into a mirror's folder, without a node."""

import os
import re
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from hivenode.cli.connectors import pages
from hivenode.cli.connectors.material import Material
from hivenode.cli.connectors.mirror import Mirror
from hivenode.cli.connectors.settings import Settings
from hivenode.cli.connectors.syntho import Syntho, is_reviewed
from hivenode.crdt.errors import HivenodeError
from hivenode.node.home.layout import Home
from hivenode.node.schema.exchange import Portable


def body(memory, *others):
    material = Material({each.id: each for each in (memory, *others)})
    return pages.memory_page(memory, material, []).split("\n---\n\n", 1)[1]


def note(number, name, text="", project=None):
    return Portable(id=str(number) * 32, kind="note", name=name, text=text, project=project)


@pytest.mark.parametrize(
    "text", ["a #tag", "a %%hidden%%", "[[x]]", "<img src=x>", "---\na: b\n---", "```\n!"]
)
def test_a_memory_is_shown_as_text(text):
    (token,) = MarkdownIt().parse(body(Portable(id="1" * 32, text=text)))
    assert (token.type, token.content) == ("fence", text + "\n")


@pytest.mark.parametrize(
    "text",
    [
        "<script>x</script>",
        "![x](https://example.invalid/x.png)",
        "a ``` b\n\n<img src=x>",
        "```dataviewjs\nx\n```",
        "`$= x`",
        "`` $= x ``",
        "`= this.file`",
        "```templater\nx\n```",
        "```data&#118;iewjs\nx\n```",
        "\\\\<img src=x>",
        "[[gone|<img src=x>]]",
    ],
)
def test_a_note_runs_and_loads_nothing(text):
    html = MarkdownIt().render(body(note(1, "plan", text)))
    assert not re.search(r"<script|<img|language-(?!text)|(?<!<pre>)<code>\$?=", html)


def test_a_note_keeps_its_markup_beside_what_is_disarmed():
    text = "# A\n\n`==` \\<b> <b>\n\n```dataview\nLIST\n```"
    assert body(note(1, "plan", text)) == "# A\n\n`==` \\<b> \\<b>\n\n```text dataview\nLIST\n```\n"


def test_a_link_leads_to_its_own_projects_note_and_code_is_left_alone():
    linking = note(1, "a", "# A\n\n[[Plan#top|it]] `[[plan]] <b>` [[other]]", "shop")
    others = note(2, "plan"), note(3, "plan", project="shop"), note(4, "other", project="bank")
    assert body(linking, *others).endswith("# A\n\n[[plan-333333333333#top|it]] `[[plan]] <b>` other\n")


def test_properties_are_read_back_as_they_were():
    fields = {"author": "no", "entities": ['a: "b" #c', "1.10", "\n---\n\x07\x85\x9b\u2028 缓存 🐝"]}
    assert YAML(typ="safe").load(pages.page(fields, "text").split("---\n")[1]) == fields


def test_a_name_cannot_lead_out_of_the_mirror():
    assert pages.path(note(1, "wiki/../entities/../../x")) == "note/wiki-entities-x-111111111111.md"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, True),
        ({"state": "contested"}, False),
        ({"state": "ungrounded"}, False),
        ({"kind": "idea"}, False),
        ({"valid_until": "2001-01-01T00:00:00Z"}, False),
        ({"valid_from": "2999-01-01T00:00:00Z"}, False),
    ],
)
def test_syntho_gets_only_what_stands_undisputed(fields, expected):
    assert (
        is_reviewed(Portable(**{"text": "x", "state": "asserted", **fields}), datetime.now(UTC)) == expected
    )


@pytest.fixture
def mirror(tmp_path):
    made = Mirror(tmp_path / "mirror", "qmd", Settings(device="a"))
    made.create(Home(tmp_path / "home"))
    return made


def test_a_sync_that_was_cut_short_leaves_nothing_behind(mirror, monkeypatch):
    def replace(draft, file, real=Path.replace):
        if file.name == "b.md":
            raise OSError("the disk is full")
        return real(draft, file)

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(Path, "replace", replace)
        mirror.update({"a.md": "one", "b.md": "two"})
    assert mirror.remove() == [] and not mirror.folder.exists()


def test_a_persons_files_links_and_other_mirrors_are_left_alone(mirror, tmp_path):
    (mirror.folder / "a.md").write_text("mine")
    (tmp_path / "elsewhere").mkdir()
    (mirror.folder / "fact").symlink_to(tmp_path / "elsewhere")
    assert len(mirror.update({"a.md": "ours", "fact/b.md": "ours"}).warnings) == 2
    assert (mirror.folder / "a.md").read_text() == "mine" and not any((tmp_path / "elsewhere").iterdir())
    with pytest.raises(HivenodeError, match="another connector's or device's"):
        Mirror(mirror.folder, "qmd", Settings(device="b")).update({})


@pytest.mark.parametrize("code", ["~~~sh\n{}\n~~~", "Run:\n\n    {}", "- ``{} ` ``", "> ```\n> {}\n> ```"])
def test_code_of_every_form_is_left_alone(code):
    text = code.format("if [[ -f lock ]]; then psql < a[0](b); fi")
    assert body(note(1, "plan", text)) == text + "\n"


def test_links_within_a_note_stay_and_those_to_other_files_become_text():
    assert body(note(1, "plan", "[[#Plan]] [a](Runbook.md)")) == "[[#Plan|#Plan]] [a]\\(Runbook.md)\n"


def test_titles_and_tags_keep_their_marks_and_signs():
    memory = Portable(id="1" * 32, text="हिन्दी में C++ #tag", tags=["c++", "c#"])
    assert pages.title(memory) == "हिन्दी में C++ tag"
    assert '["c-plus-plus", "c-sharp"]' in pages.memory_page(memory, Material(), [])


def test_what_a_killed_syntho_wrote_is_not_taken_for_a_persons(tmp_path):
    syntho = Syntho(None, Settings(device="d", folder=str(tmp_path)))
    (wiki := tmp_path / "wiki").mkdir()
    (wiki / "Before.md").write_text("mine")

    def killed(*arguments, **options):
        (wiki / "Staging.md").write_text("the erased port")
        os._exit(0)

    syntho.attempt = killed
    if not (child := os.fork()):
        syntho._call_recording_articles("run")
    os.waitpid(child, 0)
    (wiki / "After.md").write_text("mine too")
    os.utime(wiki / "After.md", (time.time() + 600,) * 2)
    syntho._delete_compiled()
    assert sorted(each.read_text() for each in tmp_path.rglob("*.md")) == ["mine", "mine too"]


def test_a_domain_that_windows_reserves_gets_another_folder():
    assert pages.path(note(1, "wiki/aux/entities/con")) == "wiki/aux_/entities/con-111111111111.md"
