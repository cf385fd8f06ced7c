"""A claim that is alone under its subject is stored in a short form, which reads as the full one does."""

import hashlib

import pytest

from fuzz import checks
from hivenode.crdt.log.storage import Table
from hivenode.crdt.views import packing
from hivenode.crdt.views.fold import Fold
from hivenode.crdt.views.packing import packed_against

TEXT = "The staging database listens on port 5433, and only from inside the office network"


def is_lone(home, view):
    is_packed = packed_against(home.storage.get(Table.MEMORIES, view.id)[8:]) is not None
    assert is_packed != bool(home.read().views.folds.records(view.subject))
    return is_packed


def test_its_text_is_stored_once_and_it_reads_as_any_other(a1):
    view = a1.remember(TEXT, project="shop", tags=("db",))
    values = [value for table in a1.storage.dump().values() for value in table.values()]
    assert sum(TEXT.encode() in value for value in values) == 1
    assert is_lone(a1, view) and len(a1.storage.get(Table.MEMORIES, view.id)) < 80
    views = a1.read().views
    assert views.under(view.subject) == list(views.starting_with(view.id.hex()[:6])) == [view]
    assert views.kept(view.subject) == views.kept(view.subject, [view.id]) == [a1.head().id]
    assert views.kept(view.subject, []) == views.kept(view.subject, [bytes(16)]) == []
    assert views.adds_up()


def test_a_text_longer_than_the_compressor_looks_back_is_whole(a1):
    text = "".join(chr(0x4E00 + number * 7 % 20_000) for number in range(32_000))
    assert a1.view(a1.remember(text).id).text == text


@pytest.mark.parametrize(
    "follow",
    [
        lambda world, home, view: home.support(view.id, agent="other"),
        lambda world, home, view: home.remember(TEXT, project="elsewhere"),
        lambda world, home, view: world.pin(home, view),
        lambda world, home, view: world.forget(home, TEXT),
        lambda world, home, view: world.erase(home, [TEXT]),
    ],
)
def test_it_is_spelt_out_when_anything_joins_or_erases_it(world, a1, follow):
    view = a1.remember(TEXT, key="port")
    follow(world, a1, view)
    assert not is_lone(a1, view) and a1.read().views.adds_up()
    checks.check_views_match_rebuild(a1)


def test_it_goes_with_its_body_or_its_author(world, a1, b1):
    a1.remember(TEXT, key="port")
    world.erase(a1, entries=[a1.head()])
    b1.remember("said by a thief", key="motto")
    a1.take_from(b1)
    world.revoke(a1, b1, keep=[])
    assert a1.views() == [] and a1.read().views.adds_up()
    checks.check_views_match_rebuild(a1)


def test_one_that_was_stored_in_full_is_packed_by_its_next_fold_with_no_change(a1, monkeypatch):
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Fold, "lone_view", lambda fold: None)
        view = a1.remember(TEXT)
    totals = a1.read().views.totals()
    assert not is_lone(a1, view)
    with a1.write() as replica:
        replica.refold_everything_later()
        replica.refold_backlog(None)
    assert is_lone(a1, view) and (a1.view(view.id), a1.read().views.totals()) == (view, totals)


def test_the_packed_form_is_pinned():
    """Stored views depend on the dictionary, so it may not change."""
    assert hashlib.sha256(packing._COMMON).hexdigest()[:16] == "0f1f94db32e40f26"


def test_a_view_whose_entry_is_lost_is_unreadable_and_not_wrong(a1):
    view = a1.remember(TEXT)
    with a1.write() as replica:
        [key] = [key for key, value in replica.storage.scan(Table.ENTRIES) if TEXT.encode() in value]
        replica.storage.delete(Table.ENTRIES, key)
    with pytest.raises(ValueError, match="does not fit its entry"):
        a1.view(view.id)
