"""What one node says about everything in its hive, and whether another node says the same.

An answer is a request with its reply. The other node may add fields to a reply. It may not drop or change
one, and a list must keep its length and order, so that nothing hidden can come back unnoticed.
"""

import json

from tests.harness import Refusal

# These are sentences for people, which a release may reword.
_WORDING = {"about", "not_in_context_because", "remarks"}
# These describe the running process, its links and its own encodings, and not what is stored.
_NOT_STORED = {
    "status": {
        "addresses",
        "peers",
        "pid",
        "remote_api",
        "semantic",
        "unindexed",
        "version",
        "view_digest",
        "warnings",
    },
    "devices": {"connected"},
    "export": {"after"},
    "source_list": {"problem"},
}
# These follow the clock. They are compared where the request fixes the time with `as_of`.
_AGEING = {"confidence", "importance", "outcome", "stale", "utility"}


def ask(device, operation, **request):
    try:
        reply = device.post(operation, **request)
    except Refusal as refusal:
        reply = {"refused": refusal.code, "status": refusal.status}
    return {"operation": operation, "request": request, "reply": _lasting_part(reply, operation, request)}


def _lasting_part(reply, operation, request):
    ignored = _WORDING | _NOT_STORED.get(operation, set()) | (set() if "as_of" in request else _AGEING)
    return _without(reply, ignored)


def _without(value, names):
    if isinstance(value, dict):
        return {name: _without(member, names) for name, member in value.items() if name not in names}
    return [_without(member, names) for member in value] if isinstance(value, list) else value


def about_the_hive(device):
    """Answers that are the same on every member."""
    answers = []

    def record(operation, **request):
        answers.append(ask(device, operation, **request))
        return answers[-1]["reply"]

    as_of = record("owner_log")["acts"][-1]["time"]
    record("search", state="all", limit=-1, as_of=as_of)
    # The feed also names what is forgotten or erased, which `show` must go on refusing.
    for memory in sorted({event["id"] for event in device.post("feed", limit=-1)["events"]}):
        record("show", id=memory, as_of=as_of)
        record("history", id=memory)
    for note in record("note_list")["notes"]:
        place = {"name": note["name"], "project": note["project"]}
        record("note_read", **place)
        for edit in record("note_history", **place)["edits"]:
            record("note_read", version=edit["version"], **place)
    for proposal in record("proposal_list", drafts=True)["proposals"]:
        record("proposal_show", id=proposal["id"])
    for entity in record("entity_list")["entities"]:
        for name in (entity["name"], *entity["aliases"]):
            record("entity_show", name=name)
    for project in record("project_list")["projects"]:
        for name in (project["name"], *project["aliases"]):
            record("search", project=name, limit=-1, as_of=as_of)
    record("search", entities=["postgres"], state="all", as_of=as_of)
    record("task_list", all=True)
    record("review")
    record("export")
    # A note, for one, has no `history`. A later release is free to accept such a request.
    return [answer for answer in answers if answer["reply"].get("refused") != "invalid"]


def about_the_device(device):
    return [ask(device, operation) for operation in ("status", "devices", "token_list")]


def about_later_features(device):
    """What 0.1.0 cannot be asked: about further hives, sources, and the kinds and files that came later."""
    lists = ("conversation_list", "event_list", "tool_links", "task_board", "skill_list", "wiki_status")
    # The activity comes first, because it lists the questions too.
    answers = [ask(device, name, all_projects=True) for name in ("activity", *lists)]
    answers += [ask(device, name) for name in ("hive_list", "source_list", "tool_list")]
    for session in device.post("conversation_list", all_projects=True)["conversations"]:
        answers.append(ask(device, "conversation_show", id=session["id"]))
    return [
        *answers,
        ask(device, "handoff_list", all_projects=True, all=True),
        ask(device, "task_policy", project="shop"),
        ask(device, "tool_settings", agent="planner"),
    ]


def differences(then, now, where):
    """Yield a sentence for each thing that `now` has lost or changed."""
    if isinstance(then, dict) and isinstance(now, dict):
        for name, member in then.items():
            if name in now:
                yield from differences(member, now[name], f"{where}.{name}")
            else:
                yield f"{where}.{name} is gone"
    elif isinstance(then, list) and isinstance(now, list):
        if len(then) != len(now):
            yield f"{where} had {len(then)} items, and has {len(now)}"
        else:
            for index, pair in enumerate(zip(then, now, strict=True)):
                yield from differences(*pair, f"{where}[{index}]")
    elif then != now or isinstance(then, bool) != isinstance(now, bool):
        yield f"{where} was {then!r}, and is {now!r}"


def disagreements(device, answers):
    """Ask `device` each question again, and list how its replies differ."""
    found = []
    for answer in answers:
        operation, request = answer["operation"], answer["request"]
        now = ask(device, operation, **request)["reply"]
        then = _lasting_part(answer["reply"], operation, request)
        found += differences(then, now, f"{operation}({json.dumps(request)})")
    return found
