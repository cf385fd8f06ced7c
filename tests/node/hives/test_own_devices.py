"""A person's other devices come along into a hive, unless they are left out."""

from tests.harness import eventually
from tests.node.hives.people import create_hive, found_in, hives_of, join_hive, own_hive, sync


def test_they_come_along_unless_left_out_and_others_hear_nothing(desk, laptop, new_device):
    work, guest = desk.admit(new_device("work")), desk.admit(new_device("guest"), "--principal", "guest")
    laptop.stop()
    made = create_hive(desk, "hobbies", "example.com/me/zither", options=["--without", "work"])
    desk.remember("tune the strings in fourths", project="example.com/me/zither")
    sync(desk, laptop.start(), work, guest)

    assert found_in(laptop) == {"tune the strings in fourths": "hobbies"} and made["readers"] == [
        "desk",
        "laptop",
    ]
    assert laptop.remember("and oil the pegs", project="example.com/me/zither")["hive"] == "hobbies"
    assert [
        device.holders(word) for device in (work, guest) for word in ("zither", "hobbies", "fourths")
    ] == [[]] * 6
    assert not guest.home.hives_folder.exists() and list(hives_of(work)) == ["first"]
    refused = work.refused("remember", "a slip", "--project", "example.com/me/zither")
    work.post("hook", event="session-start", session="slip", project="example.com/me/zither")
    sync(work, guest)
    assert "left out" in refused["message"] and guest.post("who")["sessions"] == []

    assert "this device alone" in work.cli("hive", "assign", "example.com/me/zither", "first")["remarks"][0]
    sync(work, desk)
    assert work.remember("at work", project="example.com/me/zither")["hive"] == "first"
    assert desk.remember("at home", project="example.com/me/zither")["hive"] == "hobbies"


def test_they_ask_the_owner_of_a_hive_that_one_has_joined(desk, laptop, new_device):
    owner = own_hive(new_device("owner"))
    create_hive(owner, "team", "shop")
    owner.remember("prices are in cents", project="shop")
    join_hive(owner, "team", desk)
    sync(desk, laptop)
    assert "not admitted yet" in laptop.refused("remember", "too early", "--project", "shop")["message"]

    eventually(lambda: len(owner.cli("devices", "--hive", "team")["devices"]) == 3)
    owner.cli("owner", "admit", "laptop", "--hive", "team")
    sync(desk, laptop)

    assert found_in(laptop) == {"prices are in cents": "team"}
    _, one, other = owner.cli("devices", "--hive", "team")["devices"]
    assert one["principal"] == other["principal"] != "owner"


def test_a_device_that_has_left_is_not_brought_back(desk, laptop):
    create_hive(desk, "team", "shop")
    sync(desk, laptop)
    laptop.cli("hive", "leave", "team")
    desk.cli("hive", "assign", "blog", "team")
    laptop.stop()
    sync(desk, laptop.start())
    assert list(hives_of(laptop)) == ["first"] and hives_of(desk)["team"]["projects"] == ["blog", "shop"]
    assert not laptop.holders("blog") and laptop.refused("remember", "x y", "--project", "blog")


def test_a_hive_that_leaves_a_device_out_is_not_told_to_one_that_is_added_later(desk, laptop, new_device):
    create_hive(desk, "personal", "quokka", options=["--without", "laptop"])
    create_hive(desk, "team", "shop")
    assert "has its devices" in desk.refused("hive", "share", "shop", "--without", "laptop")["message"]

    later = join_hive(desk, "first", new_device("later"))
    sync(desk, later)

    assert list(hives_of(later)) == ["first", "team"] and not later.holders("quokka")
    assert later.refused("remember", "mine", "--project", "quokka")["code"] == "unavailable"
    assert "--hive team`" in later.refused("remember", "ours", "--project", "shop")["message"]
    assert "--hive team`" in hives_of(later)["team"]["problem"]
    sync(join_hive(desk, "personal", later), desk, laptop)
    assert [each.remember("mine", project="quokka")["hive"] for each in (desk, later)] == ["personal"] * 2
    assert later.joined["coming"] == [] and not laptop.holders("quokka")
