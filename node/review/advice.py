"""The command that settles each of the audit's findings, and when it is the right one."""

import shlex

from hivenode.crdt.memories.confidence import base_score
from hivenode.crdt.views.view import MemoryView
from hivenode.node.memories.presenter import MemoryPresenter
from hivenode.node.relations.links import newest_first
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.review import Finding

_CHECK_IT = ("support {0} --channel sense", "if you see that it still holds; `retract` if not")
_CHECK_ITS_CODE = (
    "support {0} --channel sense",
    "if it still holds, which anchors it afresh; `retract` if not",
)
_CHOOSE = "if the newer is right; swap the ids if the older is, and say `distinct` if both hold"
# In a command, {0} and {1} are the finding's first two memories, and {others} is all but the first.
_ADVICE = {
    "conflict": ("owner reject {others}", "if {0} is the right one"),
    "contradiction": ("relate {0} {1} replaces --channel told", _CHOOSE),
    "suspected_conflict": ("relate {0} {1} replaces --channel told", _CHOOSE),
    "exception": ("relate {0} {1} distinct", "if the project is an exception to the global memory"),
    "contested": ("owner reject {0}", "if it is wrong; `owner approve` if it holds"),
    "disputed": ("owner approve {1}", "if the correction is right; `owner reject` if it is wrong"),
    "unlinked_correction": (
        "relate {0} {1} replaces --channel told",
        "if that is what it corrects; `distinct` if not",
    ),
    "lone_correction": ("search --state all", "to find what it corrects, and then `relate {0} OLD replaces`"),
    "code_gone": _CHECK_ITS_CODE,
    "code_changed": _CHECK_ITS_CODE,
    "near_duplicate": ("relate {1} {0} same", "if they say the same; `distinct` if not"),
    "volatile": _CHECK_IT,
    "stale": _CHECK_IT,
    "aged_decision": ("support {0}", "if it still stands; `retract` if not"),
}


def finding(presenter: MemoryPresenter, problem: str, views: list[MemoryView]) -> Finding:
    case = problem
    if problem in ("contradiction", "suspected_conflict"):
        views = newest_first(views)
        case = "exception" if views[0].project and not views[1].project else case
    elif problem in ("conflict", "near_duplicate"):
        views = sorted(views, key=_standing, reverse=True)
    elif problem == "contested" and (corrections := presenter.reader.each(views[0].disputed_by)):
        case, views = "disputed", [*views, corrections[0]]
    elif problem == "unlinked_correction" and not views[1:]:
        case = "lone_correction"
    ids = [view.id.hex()[:SHORT_ID] for view in views]
    command, advice = (text.format(*ids, others=" ".join(ids[1:])) for text in _ADVICE[case])
    return Finding(
        problem=problem, memories=presenter.memories(views), command=f"hivenode {command}", advice=advice
    )


def _standing(view: MemoryView) -> tuple[float, int]:
    """A sort key that ranks memories by their confidence before decay, and then by how new they are."""
    return round(base_score(view.belief), 3), view.created_ms


def broken_link(presenter: MemoryPresenter, note: bytes, name: str) -> Finding:
    return Finding(
        problem="broken_link",
        memories=presenter.memories(presenter.reader.each([note])),
        command=shlex.join(["hivenode", "note", "edit", "--", name]),
        advice=f"to write the note that [[{name}]] leads to, or else correct the link",
    )
