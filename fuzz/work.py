"""Agents edit a note, work on a task and hand over. Some edits are damaged, or reuse a client id."""

from fuzz.home import claim
from hivenode.crdt.handoffs.bodies import Handoff
from hivenode.crdt.handoffs.fold import handoff_subject
from hivenode.crdt.notes.bodies import Edit
from hivenode.crdt.notes.updates import insertion
from hivenode.crdt.tasks.bodies import Close, Lease, Reopen

NOTE = "plan"
_PIECES = ["🐝", "👩‍💻", "缓存", "é", "word ", "\n", "[[plan]]", "[[other]]"]


def words(random):
    return "".join(random.choices(_PIECES, k=random.randint(1, 4)))


def changed(text, random):
    for _ in range(random.randint(1, 3)):
        start = random.randint(0, len(text))
        text = text[:start] + words(random) * random.randint(0, 1) + text[start + random.randint(0, 3) :]
    return text


def damaged(update, random):
    at = random.randrange(len(update))
    return update[:at] + random.choice([b"", b"\xff" * 5, random.randbytes(1)]) + update[at + 1 :]


def edit_note(home, random):
    project = random.choice([None] * 7 + ["app"])
    with home.write() as replica:
        note, who = home.release.NoteEditor(replica, NOTE, project), {"agent": "claude"}
        steps, text = note.steps(), note.view.text if note.view else ""
        match random.choice(["write"] * 4 + ["append"] * 3 + ["base", "snapshot", "damage", "reuse"]):
            case "append":
                note.append(home.author, words(random), who)
            case "base" if steps:
                base = random.choice(steps).id.hex()
                note.write(home.author, changed(home.release.text_at(note, base), random), base, who)
            case "snapshot":
                note.start_afresh(home.author, text, who)
            case "damage" | "reuse" as fault if steps:
                document = home.release.document(replica, note)
                client = random.choice([7, *document.runs])
                is_damaged = fault == "damage"
                update = (
                    random.choice(steps).edit.update if is_damaged else insertion(client, words(random), None)
                )
                update = damaged(update, random) if is_damaged and update else update
                edit = Edit(
                    name=NOTE,
                    project=project,
                    generation=note.generation,
                    parents=document.heads,
                    update=update,
                    **who,
                )
                home.author.append(replica, note.subject, edit)
            case _:
                note.write(home.author, changed(text, random), None, who)


def work_on_task(home, random):
    with home.write() as replica:
        body = home.release.body(claim("Chose tabs over spaces", kind="task"))
        task = home.release.memory_verbs.remember(replica, home.author, body)
        fields = {"memory": task.id, "agent": random.choice(["claude", "codex"])}
        event = random.choice([Lease(seconds=60, **fields)] * 2 + [Close(**fields), Reopen(**fields)])
        home.author.append(replica, task.subject, event)


def hand_over(home, random):
    # With few nonces, a device also hands over twice under one subject.
    nonce = bytes([random.randint(0, 1)]) * 16
    views = home.views()
    named = tuple(view.id for view in views[:1])
    fields = {
        "text": f"stopped at step {random.randrange(10**6):06}",
        "branch": random.choice([None, "fix/tax"]),
        "follows": next((view.id for view in views if view.kind == "handoff"), None),
    }
    if random.randrange(3) == 0:
        fields |= {"project": "app", "to": "codex", "tasks": named, "decisions": named, "changed": named}
    with home.write() as replica:
        body = Handoff(agent="claude", nonce=nonce, **fields)
        home.author.append(replica, handoff_subject(home.hive.id, home.key, nonce), body)


def work(home, random):
    random.choice([edit_note] * 6 + [work_on_task] * 3 + [hand_over] * 2)(home, random)
