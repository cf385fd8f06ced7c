"""The kinds that are stored as a fact with a tag.

An `instruction` says how to do something, and an `artifact` says where something that was made is to be
found. 0.1.0 would skip a claim of a kind that it does not know. It shows these as facts tagged
`kind:instruction` or `kind:artifact`, and can support and correct them.
"""

from collections.abc import Iterable

from hivenode.crdt.views.view import MemoryView

KIND_TAGS = {"instruction": "kind:instruction", "artifact": "kind:artifact"}


def shown_kind(view: MemoryView) -> str:
    if view.tags and view.kind == "fact":
        return next((kind for kind, tag in KIND_TAGS.items() if tag in view.tags), view.kind)
    return view.kind


def stored_kind(kind: str) -> str:
    return "fact" if kind in KIND_TAGS else kind


def without_kind_tags(tags: Iterable[str]) -> list[str]:
    return [tag for tag in tags if tag not in KIND_TAGS.values()]
