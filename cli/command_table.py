"""Every command, and the module that has its function. A new command is one more name in `_SECTIONS`.

A command's function is named after it: `task add` is `task_add`, and `owner export-key` is `export_key`.
A new group, such as `task`, can be given a line of help in `GROUPS`.
"""

# The sections of `--help-all`. Each row is a module of `hivenode.cli`, and the commands that it has.
_SECTIONS = {
    "Every day": (
        ("memories.writing", "remember"),
        ("memories.reading", "search, show"),
        ("memories.writing", "decide, idea"),
        ("memories.stances", "support, retract, relate, outcome"),
        ("context.commands", "context"),
        ("loadable.commands", "find"),
        ("commands.dashboard", "ui"),
    ),
    "Getting started": (
        ("owner.founding", "init"),
        ("setup.command", "setup"),
        ("owner.inviting", "invite"),
        ("peers.joining", "join"),
        ("commands.demo", "demo"),
        ("completion.command", "completion"),
    ),
    "Sharing a project": (
        ("owner.sharing", "hive share, hive create"),
        ("owner.moving", "hive assign"),
        ("hives.commands", "hive list, hive leave"),
    ),
    "Working together": (
        ("presence.commands", "who, here"),
        ("notes.commands", "note read, note write, note append, note edit, note list, note history"),
        ("tasks.commands", "task add, task list, task claim, task decline, task done, task reopen"),
        ("dispatch.commands", "task show, task board, task policy, dispatch"),
        ("tasks.commands", "route"),
        ("handoffs.commands", "handoff, handoffs"),
        ("skills.sharing_commands", "skill share, skill withdraw, skill list, skill show"),
        ("skills.installing_commands", "skill install, skill remove"),
        ("proposals.writing", "proposal submit, proposal evaluate, proposal decide"),
        ("proposals.writing", "proposal supersede, proposal rollback"),
        ("proposals.reading", "proposal show, proposal list"),
        ("proposals.compiling", "proposal compile"),
    ),
    "The wiki and the graph": (
        ("wiki.writing", "wiki compile"),
        ("wiki.reading", "wiki status, wiki read, wiki search, wiki backlinks, wiki health"),
        ("wiki.writing", "wiki fix, wiki dismiss, wiki mode, wiki share"),
        ("wiki.exporting", "wiki export"),
        ("graph.commands", "graph"),
    ),
    "Looking after the memory": (
        ("review.commands", "review, audit"),
        ("memories.history", "history, diff"),
        ("activity.commands", "activity, sessions, usage, used"),
        ("names.commands", "entity list, entity show, entity alias, project list, project alias"),
        ("owner.rulings", "owner approve, owner reject, owner pin, owner unpin"),
        ("owner.rulings", "owner forget, owner unforget, owner forgotten"),
        ("owner.settling", "owner settle"),
        ("owner.tuning", "owner tune"),
        ("owner.erasing", "owner erase"),
        ("owner.acts", "owner admit, owner revoke, owner set, owner log"),
        ("owner.unlocking", "owner unlock, owner lock, owner unlocked"),
        ("owner.deciding", "owner grant, owner decide, owner supersede, owner rollback"),
        ("owner.custody", "owner passphrase, owner export-key, owner import-key"),
        ("owner.recovering", "owner recover"),
    ),
    "Sources on this device": (
        ("sources.commands", "source add, source list, source remove, source erase"),
        ("conversations.commands", "conversation import, conversation list, conversation show"),
        ("conversations.commands", "conversation export, conversation delete"),
        ("conversations.commands", "conversation settings, conversation share"),
        ("events.commands", "event add, event list, event mine"),
    ),
    "In and out": (
        ("exchange.importing", "import"),
        ("exchange.exporting", "export"),
        ("exchange.okf_validation", "okf validate"),
        ("journal.commands", "journal verify, journal restore"),
        ("exchange.capsules", "capsule export, capsule search, capsule import"),
        ("capture.commands", "capture install, capture remove, capture commit"),
        ("capture.status", "capture status"),
        ("capture.stats", "capture stats"),
        ("capture.calibrating", "capture calibrate"),
        ("agents.mcp", "mcp"),
        ("feed.commands", "feed"),
        ("commands.tokens", "token create, token list, token revoke"),
        ("tools.settings", "tool set, tool get, tool unset, tool settings, tool list, tool clear"),
        ("tools.links", "tool link, tool unlink, tool links"),
    ),
    "Other tools": (
        ("connectors.commands", "connect list, connect obsidian, connect qmd, connect neo4j"),
        ("connectors.commands", "connect gbrain, connect syntho, connect trading-brain"),
    ),
    "The node": (
        ("commands.node", "status"),
        ("peers.commands", "devices"),
        ("peers.syncing", "sync"),
        ("commands.node", "start, stop, serve"),
        ("commands.service", "service install, service list, service remove"),
        ("model.commands", "model fetch, model off"),
        ("commands.environment", "env list, env set, env unset"),
        ("peers.commands", "peers list, peers add, peers remove"),
        ("commands.checking", "doctor, reindex"),
        ("commands.backups", "backup, restore"),
    ),
}


SECTIONS = {
    title: {n: module for module, names in rows for n in names.split(", ")}
    for title, rows in _SECTIONS.items()
}


COMMANDS = {name: module for section in SECTIONS.values() for name, module in section.items()}


# The commands and groups that take `--hive`.
TAKE_A_HIVE = ("owner", "invite", "status", "devices", "peers", "sync", "search", "review", "audit", "export")


GROUPS = {
    "hive": "Share some projects, and nothing else, in further hives.",
    "note": "Living documents that several agents edit at once.",
    "wiki": "Pages on each subject, compiled from documents and findings.",
    "task": "Work to do, and who holds it.",
    "skill": "Share skills through the hive, and install them.",
    "proposal": "A ledger of changes to skills, prompts and workflows.",
    "source": "Folders of notes that search follows.",
    "conversation": "The local archive of agents' sessions.",
    "event": "A local journal of what happened, and what recurs.",
    "capture": "Keep the decisions that commits state.",
    "capsule": "Share part of the hive with someone outside it.",
    "journal": "Check or restore a hive's signed history, which `export --format journal` writes.",
    "okf": "Check an Open Knowledge Format bundle, such as `export --format okf` writes.",
    "connect": "Keep a copy of the memory in another tool, and query it there.",
    "entity": "The things that memories are about.",
    "project": "The projects that memories belong to.",
    "peers": "Where this node dials its peers.",
    "service": "Run the node at login, and again if it fails.",
    "model": "The local model that search by meaning needs.",
    "env": "The variables that this home keeps for its node.",
    "token": "Scoped tokens for tools and other machines.",
    "tool": "A tool's own settings, and its own kinds of link.",
    "owner": "Govern the hive, with the owner's passphrase.",
}


# The sections of `--help`, which must fit on one screen of 50 lines.
DAILY = {
    "Getting started": "init setup invite join demo",
    "Every day": "remember search show decide support retract relate find source ui",
    "Working together": "who note wiki task dispatch handoff hive",
    "Looking after the hive": "status review audit doctor owner",
}
