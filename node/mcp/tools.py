"""The MCP tools. Each exposes some fields of one or more operations, which give it its schema.

`schemas.py` describes a tool to a client, and `requests.py` turns a call of it into a request.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from msgspec import inspect

from hivenode.crdt.errors import HivenodeError
from hivenode.node.schema import (
    activity,
    context,
    dispatch,
    events,
    handoffs,
    health,
    loadable,
    memories,
    names,
    notes,
    presence,
    proposals,
    tasks,
    wiki,
)
from hivenode.node.schema.operation import Request


@cache
def _fields_of(request: type) -> Mapping[str, inspect.Field]:
    info = inspect.type_info(request)
    assert isinstance(info, inspect.StructType)
    return {field.encode_name: field for field in info.fields}


class Action(NamedTuple):
    """One thing that a tool can do: an operation, and those of its fields that a model may give."""

    request: type[Request[Any]]
    # The fields' names, with spaces between them. One that ends with `!` is required even though the
    # operation has a default.
    fields: str
    # Defaults that serve a model better than the operation's own.
    defaults: Mapping[str, Any] = {}
    # Whether its reply is a list, whose long texts are cut unless the call says `full`.
    is_list: bool = False

    def infos(self) -> Mapping[str, inspect.Field]:
        return _fields_of(self.request)

    def names(self) -> list[str]:
        return self.fields.replace("!", "").split()

    def required(self) -> list[str]:
        infos = self.infos()
        return [name for name in self.names() if infos[name].required or f"{name}!" in self.fields.split()]


class Tool(NamedTuple):
    description: str
    # The actions by name. The one that is named "" is taken if a call gives no `action`.
    actions: Mapping[str, Action]
    only_reads: bool = False

    def takes_folder(self) -> bool:
        """Whether the tool reads or writes a project, and so takes `folder` to name the repository."""
        return any("project" in action.infos() for action in self.actions.values())

    def lists(self, request: Request[Any]) -> bool:
        return any(action.is_list and action.request is type(request) for action in self.actions.values())

    def takes_full(self) -> bool:
        """Whether the tool can return a list, and so takes `full` to keep long texts whole."""
        return any(action.is_list for action in self.actions.values())


TOOLS = {
    "context": Tool(
        "A briefing on the project or, with a query, what is relevant to a task. Call it first, unless you "
        "have a <hivenode-memory> block.",
        {"": Action(context.Context, "query budget proposal")},
        only_reads=True,
    ),
    "search": Tool(
        "Find memories and notes, best first, by words or a question. Passages from past sessions and "
        "folders join if no memory fits, or with `scope`. Other actions: find(query) says which skill, "
        "command, server or document to load; entities lists what memories are about, and entity(name) its "
        "memories; status reports on the node and its peers.",
        {
            "": Action(memories.Search, "query kind tags where scope path limit all_projects", is_list=True),
            "find": Action(loadable.Find, "query limit all_projects", {"limit": 5}, is_list=True),
            "entities": Action(names.EntityList, "limit all_projects", {"limit": 30}),
            "entity": Action(names.EntityShow, "name limit all_projects", {"limit": 10}, is_list=True),
            "status": Action(health.Status, ""),
        },
        only_reads=True,
    ),
    "show": Tool(
        "One memory: who stands for it, what replaced it, and what was ruled out. Or a passage in context.",
        {"": Action(memories.Show, "id")},
        only_reads=True,
    ),
    "remember": Tool(
        "Save one self-contained statement for other agents and later sessions. Never save what hivenode "
        "just showed you. `key` names a slot, such as staging/db/port, whose old value it replaces; "
        "`replaces` is the id of a memory that it corrects. The reply lists `similar` ones to `relate`.",
        {
            "": Action(
                memories.Remember, "text channel! kind why tags key replaces files global local for_review"
            )
        },
    ),
    "relate": Tool(
        "Say how the memory `new` bears on `old`: it says the same, replaces it, or is distinct, which also "
        "undoes a wrong match. supports, contradicts and extends only link them.",
        {"": Action(memories.Relate, "new old relation channel")},
    ),
    "correct": Tool(
        "Fix a wrong memory. replace(replaces, text) gives the right statement; retract(id) only withdraws "
        "it.",
        {
            "replace": Action(memories.Remember, "replaces! text channel! why files"),
            "retract": Action(memories.Retract, "id channel! why"),
        },
    ),
    "support": Tool(
        "Confirm a memory that you have checked yourself. Reading it is not checking it.",
        {"": Action(memories.Support, "id channel! why files")},
    ),
    "decide": Tool(
        "Record a decision and its reason. `replaces` names one that it overturns; `informed`, what it "
        "drew on. The action outcome(id, result) says how one turned out.",
        {
            "": Action(memories.Decide, "text why! channel! replaces informed tags files global local"),
            "outcome": Action(memories.Outcome, "id result channel! why"),
        },
    ),
    "presence": Tool(
        "here(intent, files, mutating) says what you are about to do, and warns of agents editing the same "
        "worktree or files. Its `class` (code, qa, ops, writer...) is the work to offer you. who lists "
        "sessions.",
        {
            "here": Action(presence.Here, "intent files mutating class"),
            "who": Action(presence.Who, "all_projects", is_list=True),
        },
    ),
    "note": Tool(
        "Living documents, such as a plan or a runbook. read(name), list, append(name, text), or write(name, "
        "text, base) with the whole new text and the version that you read, so that others' edits survive.",
        {
            "read": Action(notes.NoteRead, "name global"),
            "list": Action(notes.NoteList, "limit"),
            "append": Action(notes.NoteAppend, "name text global"),
            "write": Action(notes.NoteWrite, "name text base global"),
        },
    ),
    "wiki": Tool(
        "Pages by subject, in domains. compile(domain, title, content) merges in a document or finding; name "
        "its entities (things) and concepts. status lists domains. search(domain, query). read(domain, page) "
        "adds what the hive now believes. backlinks(domain, page). health(domain), then fix or dismiss(ids).",
        {
            "compile": Action(wiki.WikiCompile, "domain title content summary entities concepts global"),
            "status": Action(wiki.WikiStatus, "domain"),
            "search": Action(wiki.WikiSearch, "domain query limit", {"limit": 5}),
            "read": Action(wiki.WikiRead, "domain page", is_list=True),
            "backlinks": Action(wiki.WikiBacklinksOf, "domain page"),
            "health": Action(wiki.WikiHealth, "domain limit", {"limit": 20}),
            "fix": Action(wiki.WikiFix, "domain ids global"),
            "dismiss": Action(wiki.WikiDismiss, "domain ids global"),
        },
    ),
    "task": Tool(
        "Shared tasks. list, add(text), claim(id) for an hour before you work on one, done(id, why), "
        "reopen(id) to release it. dispatch(text) offers one to the best present agent; decline(id) passes "
        "an offer on. `parent` makes a subtask. route(text) ranks agents by knowledge. board shows who holds "
        "what.",
        {
            "list": Action(tasks.TaskList, "limit", is_list=True),
            "add": Action(tasks.TaskAdd, "text parent person global"),
            "dispatch": Action(dispatch.Dispatch, "text why parent person device to class dry_run global"),
            "route": Action(tasks.Route, "text limit", {"limit": 5}),
            "board": Action(dispatch.TaskBoard, "id limit", {"limit": 20}, is_list=True),
            "claim": Action(tasks.TaskClaim, "id"),
            "decline": Action(tasks.TaskDecline, "id why"),
            "done": Action(tasks.TaskDone, "id why"),
            "reopen": Action(tasks.TaskReopen, "id why"),
        },
    ),
    "handoff": Tool(
        "Say where you left off, for the next session on this branch. It releases your claims.",
        {"": Action(handoffs.HandOff, "text to global", is_list=True)},
    ),
    "log": Tool(
        "This device's own logs. used(ids) says which memories helped, so that they come sooner. "
        "event(title, operation, outcome, failure, task) records what happened, with keys such as "
        "stripe/timeout. events lists them, and patterns finds what recurs.",
        {
            "used": Action(activity.Used, "ids"),
            "event": Action(events.EventAdd, "title operation outcome failure task text"),
            "events": Action(events.EventList, "operation outcome limit", {"limit": 10}, is_list=True),
            "patterns": Action(events.EventMine, "", is_list=True),
        },
    ),
    "proposal": Tool(
        "A ledger of changes to skills, prompts and workflows; it installs nothing. list(subject) first, so "
        "as not to repeat a failure. show(id). submit(kind, subject, revision, change, why); its `task` "
        "is `.` for the one you hold. evaluate(id, "
        "method, result, why) needs the owner's grant.",
        {
            "list": Action(
                proposals.ProposalList,
                "kind subject status task drafts limit",
                {"drafts": True},
                is_list=True,
            ),
            "show": Action(proposals.ProposalShow, "id"),
            "submit": Action(
                proposals.ProposalSubmit,
                "kind subject revision change why task retries supersedes idempotency_key",
            ),
            "evaluate": Action(
                proposals.ProposalEvaluate, "id method result metrics links why task idempotency_key"
            ),
        },
    ),
}


def tool_named(name: str) -> Tool:
    if name not in TOOLS:
        raise HivenodeError("not_found", f"there is no such tool; use one of {', '.join(TOOLS)}")
    return TOOLS[name]
