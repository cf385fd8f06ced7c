"""The modules that hold handlers. Importing one registers its handlers, each at the route `/v1/NAME`."""

from importlib import import_module

from hivenode.node.schema.operation import OPERATIONS

_MODULES = {
    "memories": "writing relating reading retracting history",
    "names": "handlers",
    "notes": "handlers",
    "markdown": "handlers",
    "wiki": "reading writing",
    "graph": "handlers surroundings",
    "skills": "handlers",
    "loadable": "handlers",
    "tasks": "handlers lanes routing",
    "dispatch": "handlers board showing",
    "handoffs": "handlers listing",
    "proposals": "handlers",
    "presence": "handlers",
    "context": "handlers hooks whereabouts",
    "review": "queue tuning audit",
    "inbox": "handlers",
    "sources": "folder_handlers conversation_handlers event_handlers",
    "feed": "handlers",
    "activity": "handlers sessions usage",
    "capture": "handlers",
    "exchange": "importing revising undoing exporting",
    "governance": "acts verdicts erasing recovery",
    "peers": "handlers joining",
    "health": "handlers journal model status syncing shutdown",
    "dashboard": "handlers",
    "hives": "handlers moving",
    "remote": "handlers",
    "tools": "links settings",
    "api": "tokens",
}

for _folder, _names in _MODULES.items():
    for _name in _names.split():
        import_module(f"hivenode.node.{_folder}.{_name}")

ROUTES = {f"/v1/{operation.name}": operation for operation in OPERATIONS.values()}
