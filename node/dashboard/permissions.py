"""What a signed-in browser may do: only what the dashboard's pages need."""

from hivenode.crdt.errors import HivenodeError
from hivenode.node.access.scope import Scope
from hivenode.node.anchors.known import KnownCheckouts

DASHBOARD_SCOPE = Scope(agent="dashboard")

_BY_PAGE = {
    "every page": "who feed project_list hive_list inbox",
    "home": "status search activity source_list",
    "memories": "search show history remember retract relate",
    "inbox": "inbox relate support retract remember task_done",
    "documents": (
        "note_list note_read note_history note_write markdown_parse "
        "wiki_status wiki_list wiki_read wiki_search conversation_list conversation_show"
    ),
    "graph": "graph neighbours",
    "sessions": "session_list session_show usage",
    "tasks": "task_lanes task_show task_add task_done task_reopen dispatch handoff_list show",
    "proposals": "proposal_list proposal_show",
    "hive": "status devices hive_list token_list source_list source_progress",
}
OPERATIONS = frozenset(name for names in _BY_PAGE.values() for name in names.split())


def is_dashboard(scope: Scope) -> bool:
    return not scope.id and scope.agent == DASHBOARD_SCOPE.agent


def require_known_code(request: object, scope: Scope, known: KnownCheckouts) -> None:
    """Refuse a request that would make the node read code which no page has shown.

    An anchor tells which files and symbols exist. A page only renews a memory's anchors, in a checkout that
    the node named.
    """
    worktree = getattr(request, "worktree", None)
    is_unknown = worktree is not None and (scope.is_remote or not known.has(worktree))
    if is_unknown or getattr(request, "files", None):
        raise HivenodeError(
            "invalid",
            "the dashboard names no files, and only checkouts in which hivenode has been used on this "
            "machine; run the `hivenode` command in that checkout",
        )


def require_allowed(operation: str) -> None:
    if operation not in OPERATIONS:
        raise HivenodeError(
            "unauthorized", f"the dashboard cannot call {operation}; use the `hivenode` command"
        )
