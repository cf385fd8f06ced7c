"""The formats that hivenode both writes and reads.

The invariant: what was written is read back as it was, and a damaged copy is never taken for something else.
"""

import json
from pathlib import Path
from tempfile import mkdtemp
from types import SimpleNamespace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fuzz.damage import damage, damaged
from fuzz.parsers.effort import each_test
from fuzz.parsers.test_texts import ODD_PIECES
from hivenode.cli import jsonc
from hivenode.cli.exchange.capsule_file import CapsuleContents, pack, unpack
from hivenode.cli.exchange.formats import read_path
from hivenode.cli.exchange.okf import write_bundle
from hivenode.cli.journal.lines import encoded_line
from hivenode.cli.journal.reading import Line, read_lines
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.wiki.names import slug_of, wiki_name
from hivenode.crdt.wiki.pages import read_page
from hivenode.node.feed.cursors import FeedCursors
from hivenode.node.repository import remote_name
from hivenode.node.schema.exchange import Portable

_pieces = [
    *(each for each in ODD_PIECES if len(each) < 100),
    "a",
    "no",
    "//",
    "/*",
    "*/",
    "~~~",
    "## Facts\n",
]
texts = st.lists(st.sampled_from(_pieces) | st.text(max_size=3), max_size=8).map("".join)
keys = st.sampled_from(["a", "b", "//", ""])
values = st.recursive(
    st.none() | st.integers() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)
GAPS = ["", "", " ", "\n", "\n\t", "\r\n  ", " // a, }\n", "/* , ] */", "/* // */ "]


def with_comments(value, random):
    def gap():
        return random.choice(GAPS)

    if not isinstance(value, dict | list):
        return gap() + json.dumps(value) + gap()
    if isinstance(value, list):
        marks, members = "[]", [with_comments(each, random) for each in value]
    else:
        marks, members = "{}", [f'{gap()}"{key}"{gap()}:{with_comments(value[key], random)}' for key in value]
    last_comma = "," if members and random.random() < 0.3 else ""
    return f"{gap()}{marks[0]}{','.join(members)}{last_comma}{gap()}{marks[1]}{gap()}"


@each_test
@given(st.dictionaries(keys, values), keys, values, st.randoms(use_true_random=True))
def test_an_edit_of_json_with_comments_changes_only_its_own_value(document, key, value, random):
    text = with_comments(document, random)
    assert jsonc.get(text, []) == document
    assert jsonc.get(jsonc.put(text, [key], value), []) == document | {key: value}
    assert jsonc.get(jsonc.remove(text, [key]), []) == {
        name: document[name] for name in document.keys() - {key}
    }
    if isinstance(members := document.get(key, []), list):
        assert jsonc.get(jsonc.append(text, [key], value), []) == document | {key: [*members, value]}


@each_test
@given(texts, damage)
def test_a_capsule_is_read_as_it_was_packed_or_not_at_all(text, edits):
    signer, file = Signer(bytes(32)), Path("a.capsule")
    contents = CapsuleContents(device_name=text, created="", expires=None, memories=[Portable(text=text)])
    file.write_bytes(packed := pack(contents, signer, None))
    assert unpack(file, str) == (signer.key, contents)
    file.write_bytes(damaged(packed, edits))
    try:
        assert unpack(file, str) == (signer.key, contents)
    except HivenodeError as error:
        assert error.code in ("invalid", "unauthorized")


@each_test
@given(st.dictionaries(keys, values), damage)
def test_a_damaged_line_of_a_journal_costs_only_itself(fields, edits):
    line, file = encoded_line(fields), Path("journal.jsonl")
    file.write_bytes(line + damaged(line, edits) + b"\n" + line)
    first, *_, last = read_lines(file)
    assert first == Line(1, fields) and last.fields == fields


@each_test
@given(texts.map("a{}a".format), texts.map("a{}a".format))
@example("a", "a \x85a \u2028 a\u2029a")
def test_a_memory_comes_back_from_an_okf_bundle(text, why):
    folder = Path(mkdtemp(dir=".")).absolute()
    write_bundle(folder, [Portable(id="a" * 32, text=text, why=why, tags=[why], project=why)], [])
    [(_, item)] = read_path(folder, "okf")[1].items
    assert (item.text, item.why, item.tags, item.project) == (text, why, [why], why)


@each_test
@given(texts)
def test_a_wiki_page_that_is_read_and_written_again_stays_as_it_is(text):
    name = wiki_name("wiki/shop/entities/postgres")
    written = read_page(name, f"# Postgres\n\n{text}").markdown()
    assert read_page(name, written).markdown() == written
    assert slug_of(slug_of(text)) == slug_of(text)


@each_test
@given(st.integers(1, 2**63), st.binary(min_size=4, max_size=4), st.integers(0, 23), st.characters())
def test_a_feed_cursor_names_its_change_and_a_mistyped_one_is_refused(number, stamp, at, typed):
    cursors, reader = FeedCursors(b"secret"), SimpleNamespace(stamp_of={number: stamp}.get)
    cursor = cursors.cursor(number, stamp)
    assert cursors.number(reader, cursor) == number
    if typed != cursor[at]:
        with pytest.raises(HivenodeError):
            cursors.number(reader, cursor[:at] + typed + cursor[at + 1 :])


@each_test
@given(st.lists(st.text("abc-_1", min_size=1), min_size=1, max_size=3), st.text("abc%:!1", min_size=1))
def test_every_spelling_of_a_git_remote_is_one_project_without_its_password(parts, password):
    path = "/".join(parts)
    for start in ("git@Host.invalid:", "ssh://git@host.invalid:22/", f"https://me:{password}@host.invalid/"):
        assert {remote_name(start + path + end) for end in ("", ".git", ".git/")} == {f"host.invalid/{path}"}
