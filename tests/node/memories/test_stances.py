"""What supporting and retracting do beyond the weights."""


def test_support_says_when_it_has_lifted_a_window(shared):
    memory = shared.remember("the freeze is on", valid_until="2020-01-01")
    supported = shared.post("support", id=memory["id"], channel="sense", agent="other")
    assert supported["state"] == "asserted" and "holds at all times" in supported["remarks"][0]
    assert shared.post("support", id=memory["id"], channel="sense", agent="third")["remarks"] == []


def test_a_weightless_correction_to_a_text_that_others_back_can_be_taken_back(shared):
    old, new = (shared.remember(f"the cache is {name}", agent="first") for name in ("Redis", "Valkey"))
    shared.remember(new["text"], "introspect", agent="second", replaces=old["id"])
    assert shared.post("show", id=old["id"])["replaced_by"] == [new["id"]]
    shared.post("retract", id=new["id"], agent="second")
    assert shared.post("show", id=old["id"])["replaced_by"] == []
