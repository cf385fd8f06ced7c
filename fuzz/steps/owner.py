"""The owner acts, at any home and so often concurrently."""

from fuzz.speech import TEXTS, speaker
from fuzz.work import NOTE, edit_note
from hivenode.crdt.governance.bodies import Erase, Forget, SetPolicy, Unforget
from hivenode.crdt.governance.policies import policy_id
from hivenode.crdt.log.entry import AUTHORITY_SUBJECT

_SETTINGS = [
    ("replace_authority", "principal"),
    ("replace_authority", "principal"),
    ("replace_authority", "device"),
    ("introspect_weight", "0.5"),
    ("introspect_weight", "0"),
    ("same_device_weight", "1"),
    ("device_cap", "1"),
    ("principal_cap", "0.5"),
    ("min_version", "0.0.1"),
    ("device_cap", "nonsense"),
]
_OPPOSITES = [
    ("replace_authority", "device", "principal"),
    ("gate", "on", "off"),
    ("review_teaching", "on", "off"),
]


def join(scenario, random):
    if scenario.has_room():
        scenario.adopt(scenario.world.join(random.choice(["A9", "C9"]), random.choice(scenario.homes)))


def reinstall(scenario, random):
    """The old install may go on writing, because its revoke may never come."""
    if scenario.has_room():
        sponsor, old = random.choice(scenario.homes), random.choice(scenario.homes)
        home = scenario.adopt(scenario.world.join(old.name + "+", sponsor, replaces=old))
        if old.key != sponsor.key and random.choice([True, False]):
            scenario.acknowledge(sponsor, scenario.world.revoke(sponsor, old))
        scenario.say(home, random)


def relabel(scenario, random):
    home, device = random.choice(scenario.homes), random.choice(scenario.homes)
    scenario.acknowledge(home, scenario.world.admit(home, device, random.choice(["A", "B", None])))


def revoke(scenario, random):
    home, device = random.choice(scenario.homes), random.choice(scenario.homes)
    if sum(home.authority.is_member(other.key) for other in scenario.homes) < 3:
        return
    cut = random.choice(["held", "earlier", "unseen", "nothing"])
    log = [e.position for e in (device if cut == "unseen" else home).entries() if e.log == device.key]
    keep = None if cut == "held" else [random.choice(log)] if log and cut != "nothing" else []
    scenario.acknowledge(home, scenario.world.revoke(home, device, keep))


def appoint(scenario, random):
    home = random.choice(scenario.homes)
    # Disowning only the newest acts usually leaves some device admitted.
    after = random.choice([None, *home.read().entries.acts()[-4:]])
    scenario.acknowledge(home, scenario.world.appoint(home, random.choice("AB"), after))


def change_setting(scenario, random):
    home = random.choice(scenario.homes)
    scenario.acknowledge(home, scenario.world.set(home, *random.choice(_SETTINGS)))


def forget_or_unforget(scenario, random):
    home, verb = (
        random.choice(scenario.homes),
        random.choice([scenario.world.forget, scenario.world.unforget]),
    )
    scenario.acknowledge(home, verb(home, random.choice(TEXTS)))


def pin_or_unpin(scenario, random):
    home, verb = random.choice(scenario.homes), random.choice([scenario.world.pin, scenario.world.unpin])
    if views := home.views():
        scenario.acknowledge(home, verb(home, random.choice(views)))


def give_verdict(scenario, random):
    home, verb = random.choice(scenario.homes), random.choice([scenario.world.approve, scenario.world.reject])
    if matter := _matter(home, random):
        scenario.acknowledge(home, verb(home, *matter))


def tune(scenario, random):
    """A policy begins and ends, perhaps at two homes at once, while writers mark held claims with it."""
    project = random.choice([None, "app"])

    def write(home, random):
        policy = random.choice([policy_id("no_reason", project)] * 3 + [None])
        fields = {"kind": "decision", "project": project, "held": "no_reason", "policy": policy}
        home.remember(random.choice(TEXTS), **fields, **speaker(random))

    for _ in range(random.randint(1, 3)):
        for home in [scenario.up_to_date_home(random) for _ in range(random.randint(1, 2))]:
            body = SetPolicy(reason="no_reason", project=project, ends=random.random() < 0.4)
            scenario.acknowledge(home, scenario.world.govern(home, body))
            scenario.say(random.choice([home, *scenario.homes]), random, write)
        if random.choice([True, False]):
            scenario.world.settle()


def reject_in_vain(scenario, random):
    """The owner rejects a held write, and another agent then makes the same one."""
    home, text = random.choice(scenario.homes), random.choice(TEXTS)
    for agent in ("claude", "codex"):
        scenario.say(
            home,
            random,
            lambda home, _, agent=agent: home.remember(text, agent=agent, project="lab", held="vague"),
        )
        held = [view for view in home.views() if (view.project, view.state) == ("lab", "held")]
        for view in held:
            scenario.acknowledge(home, scenario.world.reject(home, view))
    scenario.world.settle()


def _matter(home, random):
    """A memory, with one of its corrections or None. What waits for review is the likeliest."""
    views = home.views()
    waiting = [(view, new) for view in views for new in view.replaced_by + view.disputed_by]
    waiting += [(view, None) for view in views if view.state in ("held", "contested")]
    others = [(view, random.choice([None, random.choice(views).id])) for view in views]
    return views and random.choice(waiting * 3 + others)


def erase(scenario, random):
    home = random.choice(scenario.homes)
    # The owner may name an entry that this home has yet to receive.
    entries = [entry for entry in random.choice(scenario.homes).entries() if not entry.is_act]
    if entries and random.choice([True, True, False]):
        scenario.acknowledge(home, scenario.world.erase(home, entries=[random.choice(entries)]))
    else:
        scenario.acknowledge(home, scenario.world.erase(home, texts=[random.choice(TEXTS)]))


def erase_the_note(scenario, random):
    """The name then moves on to a new subject."""
    home = random.choice(scenario.homes)
    note = home.release.NoteEditor(home.read(), NOTE, None)
    scenario.acknowledge(home, scenario.world.govern(home, Erase(subjects=((note.subject, (note.id,)),))))
    scenario.say(home, random, edit_note)


def disagree(scenario, random):
    """Opposite acts on one thing at two homes, neither of which has heard of the other's."""
    world, (one, other) = scenario.world, random.sample(scenario.homes, 2)
    text, matter = random.choice(TEXTS), _matter(one, random)
    match random.choice(["forget", "set", "set", "verdict", "pin"]):
        case "set":
            key, strict, lax = random.choice(_OPPOSITES)
            acts = world.set(one, key, strict), world.set(other, key, lax)
        case "verdict" if matter:
            acts = world.reject(one, *matter), world.approve(other, *matter)
        case "pin" if matter:
            acts = world.unpin(one, matter[0]), world.pin(other, matter[0])
        case _:
            acts = world.forget(one, text), world.unforget(other, text)
    scenario.acknowledge(one, acts[0])
    scenario.acknowledge(other, acts[1])


def hide_record(scenario, random):
    home = random.choice(scenario.homes)
    if views := [
        view
        for view in home.views()
        if view.kind in ("note", "handoff", "proposal") or view.state == "forgotten"
    ]:
        view = random.choice(views)
        erasure = Erase(subjects=((view.subject, (view.id,)),)), AUTHORITY_SUBJECT
        act = random.choice([(Forget(), view.subject), (Unforget(), view.subject), erasure])
        scenario.acknowledge(home, scenario.world.govern(home, *act))
