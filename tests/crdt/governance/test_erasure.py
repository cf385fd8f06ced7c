from fuzz import checks
from hivenode.crdt.governance.bodies import Erase
from hivenode.crdt.log.entry import verify


def holds(home, text):
    return any(text.encode() in value for table in home.storage.dump().values() for value in table.values())


def last_act(home):
    return home.read().entries.acts()[-1]


def test_an_erase_that_names_another_subjects_memory_is_the_same_everywhere_and_can_be_disowned(world, a1):
    memory, trusted = a1.remember("The port is 1").id, last_act(a1)
    for text in ("Something else", "A third thing"):
        world.govern(a1, Erase(subjects=((a1.subject(text), (memory,)),)))
        assert a1.view(memory).state == "erased"
        checks.check_views_match_rebuild(a1)
        checks.check_order_is_irrelevant(world, a1)
    world.appoint(a1, after=trusted)
    assert a1.view(memory).state == "asserted"
    checks.check_views_match_rebuild(a1)


def test_a_body_that_arrives_between_a_disowned_erase_and_its_repeat_is_not_kept(world, a1, b1):
    trusted = last_act(a1)
    a1.remember("The password is hunter2")
    secret = verify(a1.head())
    b1.ingest([world.erase(a1, entries=[secret])])
    recovery = world.appoint(a1, after=trusted)
    repeat = world.erase(a1, entries=[secret])
    b1.ingest([recovery, secret, repeat])
    assert not holds(b1, "hunter2")


def test_an_erase_destroys_what_was_written_concurrently(world, a1, b1):
    memory = a1.remember("The password is hunter2").id
    world.erase(a1, texts=["The password is hunter2"])
    b1.remember("the password is hunter2.", project="app")
    world.connect_all()
    for home in world.homes:
        assert [(view.id, view.state) for view in home.views()] == [(memory, "erased")]
        assert not holds(home, "hunter2")


def test_an_erased_entry_loses_its_effect_and_spares_its_memory(world, a1, b1):
    memory = a1.remember("The port is 1").id
    world.share()
    b1.retract(memory, why="the password is hunter2")
    world.erase(a1, entries=[b1.head()])
    world.connect_all()
    assert b1.view(memory).state == "asserted"
    assert not any(holds(home, "hunter2") for home in world.homes)


def test_a_disowned_erase_gives_back_only_the_bodies_that_somebody_kept(world, a1, b1):
    trusted = last_act(a1)
    a1.remember("Both hold this")
    b1.take_from(a1)
    a1.remember("Only one holds this")
    world.erase(a1, texts=["Both hold this", "Only one holds this"])
    world.appoint(a1, after=trusted)
    world.connect_all()
    for home in world.homes:
        assert home.texts() == {"Both hold this"}
        assert home.read().wanted() == [a1.head().id]
