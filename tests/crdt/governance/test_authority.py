import pytest

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import ChangeSetting
from hivenode.crdt.governance.settings import Settings, as_typed, parse_setting
from hivenode.crdt.log.entry import GOVERNANCE_LOG
from hivenode.crdt.views.authoring import ActSlot, next_act_slot
from tests.crdt.history import admit, appoint, draw, forget, key, revoke, says, setting, unforget


def test_an_appointment_disowns_what_a_thief_did():
    history = draw(
        """
        start -> add -> b1 -> b2
                 add -> mole -> oust -> hide -> cap
                        mole -> lie
                 add -> recover
        """,
        add=admit("B"),
        b1=says("B"),
        b2=says("B"),
        mole=admit("M"),
        oust=revoke("B", keep="b1"),
        hide=forget("b1"),
        cap=setting("principal_cap", "0"),
        lie=says("M"),
        recover=appoint("new"),
    )
    assert history.home(without="recover").texts() == {"lie"}
    home = history.home()
    assert history.ignored(home) == {"mole", "oust", "hide", "cap", "lie"}
    assert home.texts() == {"b1", "b2"}
    assert home.authority.is_member(key("B")) and not home.authority.is_member(key("M"))
    assert home.authority.settings == Settings()


def test_a_replaced_key_can_do_nothing_whatever_date_it_writes():
    history = draw(
        """
        start -> before -> rotate -> after -> fresh
                 before -> backdated -> fresh
                 before -> postdated
        """,
        before=admit("B"),
        rotate=appoint("new", time_ms=100),
        after=admit("M1", time_ms=101),
        backdated=admit("M2", time_ms=1),
        postdated=admit("M3", time_ms=limits.LATEST_TIME_MS),
        fresh=admit("C", by="new"),
    )
    home = history.home()
    assert history.ignored(home) == {"after", "backdated", "postdated"}
    assert home.authority.devices.keys() == {key("B"), key("C")}


def test_a_later_appointment_does_not_revive_what_a_replaced_key_signed():
    history = draw(
        "start -> one -> rotate -> stale -> two -> again",
        one=admit("B"),
        rotate=appoint("second", time_ms=1),
        stale=admit("M"),
        two=admit("C", by="second"),
        again=appoint("third", time_ms=2),
    )
    assert history.ignored(history.home()) == {"stale"}


@pytest.mark.parametrize(("left_ms", "right_ms"), [(1, 2), (2, 1), (1, 1)])
def test_of_concurrent_appointments_the_greatest_time_and_id_is_in_force(left_ms, right_ms):
    history = draw(
        """
        start -> left -> by_left
        start -> right -> by_right
        """,
        left=appoint("L", left_ms),
        right=appoint("R", right_ms),
        by_left=admit("B", by="L"),
        by_right=admit("C", by="R"),
    )
    loser = min("left", "right", key=lambda name: (history[name].time_ms, history[name].id))
    assert history.ignored(history.home()) == {loser, f"by_{loser}"}


def test_the_root_only_appoints_and_only_the_root_appoints():
    history = draw(
        "start -> by_root -> by_owner",
        by_root=admit("B", by="root"),
        by_owner=appoint("crony", time_ms=9, by="owner"),
    )
    authority = history.home().authority
    assert [appointment.owner for appointment in authority.lineage] == [key("owner")]
    assert not authority.devices


def test_a_device_has_the_owners_principal_until_it_is_relabelled():
    history = draw("start -> add -> relabel", add=admit("B"), relabel=admit("B", "bob"))
    assert history.home(without="relabel").authority.devices[key("B")].principal == "ann"
    assert history.home().authority.devices[key("B")].principal == "bob"


def test_concurrent_labels_go_to_the_greatest_seq_and_id():
    history = draw("start -> bob \n start -> cat", bob=admit("B", "bob"), cat=admit("B", "cat"))
    winner = max("bob", "cat", key=lambda name: history[name].position)
    assert history.home().authority.devices[key("B")].principal == winner


@pytest.mark.parametrize(
    ("picture", "is_hidden"),
    [
        ("add -> hide -> again -> show", False),
        ("add -> hide -> show -> again", True),
        ("add -> hide -> show \n hide -> again", True),
        ("add -> hide \n add -> again -> show", True),
        ("add -> hide -> show \n add -> again -> show", False),
    ],
)
def test_an_unforget_undoes_only_the_forgets_that_it_follows(picture, is_hidden):
    history = draw(
        f"start -> add -> secret \n {picture}",
        add=admit("B"),
        secret=says("B"),
        hide=forget("secret"),
        again=forget("secret"),
        show=unforget("secret"),
    )
    assert history.home().texts() == (set() if is_hidden else {"secret"})


FORKED = """
    start -> add -> b1 -> b2 -> b3
                    b1 -> c2 -> c3
"""
FORKED_STEPS = {"add": admit("B"), **{name: says("B") for name in ("b1", "b2", "b3", "c2", "c3")}}


@pytest.mark.parametrize(
    ("keep", "counted"), [("", ""), ("b1", "b1"), ("b3", "b1 b2 b3"), ("b2 c3", "b1 b2 c2 c3")]
)
def test_a_revoke_keeps_the_named_entries_and_their_ancestors(keep, counted):
    history = draw(FORKED + "add -> cut", cut=revoke("B", keep), **FORKED_STEPS)
    home = history.home()
    assert home.texts() == set(counted.split())
    assert len(home.read().entries) == 8


@pytest.mark.parametrize("picture", ["add -> one \n add -> two", "add -> one -> two", "add -> two -> one"])
def test_revokes_intersect(picture):
    history = draw(FORKED + picture, one=revoke("B", "b3"), two=revoke("B", "b2 c3"), **FORKED_STEPS)
    assert history.home().texts() == {"b1", "b2"}


def test_lower_seqs_count_until_the_named_entry_arrives():
    history = draw(FORKED + "add -> cut", cut=revoke("B", "b3"), **FORKED_STEPS)
    home = history.home(without="b3")
    assert home.texts() == {"b1", "b2", "c2"}
    home.ingest([history["b3"]])
    assert home.texts() == {"b1", "b2", "b3"}


def test_admitting_again_does_not_undo_a_revoke():
    history = draw("start -> add -> cut -> again", add=admit("B"), cut=revoke("B"), again=admit("B"))
    home = history.home("B")
    assert not home.authority.is_member(key("B"))
    with pytest.raises(HivenodeError, match="not a member"):
        home.remember("Use tabs")


@pytest.mark.parametrize(
    ("picture", "value"),
    [
        ("start -> strict -> pad -> lax", "principal"),
        ("start -> strict \n start -> pad -> lax", "device"),
        ("start -> lax \n start -> pad -> strict", "device"),
    ],
)
def test_the_strictest_of_concurrent_settings_wins(picture, value):
    history = draw(
        picture,
        strict=setting("replace_authority", "device"),
        lax=setting("replace_authority", "principal"),
        pad=admit("B"),
    )
    assert history.home().authority.settings.replace_authority == value


def test_a_plain_setting_goes_to_the_greatest_seq_and_not_the_latest_date():
    history = draw(
        "start -> recent \n start -> pad -> deep",
        recent=setting("device_cap", "3", time_ms=999),
        pad=admit("B"),
        deep=setting("device_cap", "4", time_ms=1),
    )
    assert history.home().authority.settings.device_cap == 4_000


def test_a_setting_that_cannot_be_read_changes_nothing():
    history = draw(
        "start -> good -> bad -> novel",
        good=setting("device_cap", "3"),
        bad=setting("device_cap", "lots"),
        novel=setting("colour", "blue"),
    )
    assert history.home().authority.settings == Settings(device_cap=3_000)


@pytest.mark.parametrize("text", ["", ".", "-0.5", "1.001", "0.0001", "nan", "inf", "1e0", "0.5\n", "０"])
def test_a_weight_is_a_plain_decimal_in_range(text):
    assert parse_setting("introspect_weight", text) is None


def test_settings_read_back_as_they_are_spelled():
    settings = Settings(introspect_weight=1, device_cap=99_999)
    assert (
        Settings(**{name: parse_setting(name, text) for name, text in as_typed(settings).items()}) == settings
    )


def test_min_version_compares_numbers(world, a1):
    world.set(a1, "min_version", "0.0.10")
    assert not a1.authority.is_ahead_of_this_release()
    world.set(a1, "min_version", "100.0.0")
    assert a1.authority.is_ahead_of_this_release()


def fan_out(owner, slot, count):
    return [owner.act(slot, ChangeSetting(key="principal_cap", value="0.1")) for _ in range(count)]


def test_a_replaced_key_cannot_crowd_out_the_heads_that_count(world, a1, b1):
    (stolen,) = world.owners.values()
    old_slot = next_act_slot(a1.read())
    world.appoint(a1)
    forgetting = world.forget(a1, "Use tabs")
    # The thief's heads have greater seqs than the owner's.
    for _ in range(3):
        a1.ingest(rung := fan_out(stolen, old_slot, 1))
        old_slot = ActSlot(rung[0].seq + 1, (rung[0].id,))
    a1.ingest(fan_out(stolen, old_slot, limits.PARENTS + 6))

    assert world.unforget(a1, "Use tabs").parents == (forgetting.id,)
    world.revoke(a1, b1)
    assert a1.remember("Use tabs").state == "asserted"
    assert not a1.authority.is_member(b1.key)
    assert a1.authority.settings == Settings()


def test_more_heads_than_an_act_can_name_are_merged_by_the_next_acts(world, a1):
    (owner,) = world.owners.values()
    a1.ingest(fan_out(owner, next_act_slot(a1.read()), limits.PARENTS + 6))
    assert len(world.set(a1, "principal_cap", "0.2").parents) == limits.PARENTS
    assert a1.authority.settings.principal_cap == 200
    last = world.set(a1, "principal_cap", "0.3")
    assert a1.read().entries.heads(GOVERNANCE_LOG) == [last.position]
