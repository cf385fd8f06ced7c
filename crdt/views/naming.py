"""How every kind of view gets its id, and how names are compared. Neither can ever change."""

import unicodedata
from functools import lru_cache

from hivenode.crdt.log.keys import digest


def memory_id(subject: bytes, kind: str, project: str | None, entry_id: bytes = b"") -> bytes:
    """A memory's id, which every device computes alike. Only an idea's depends on its entry too."""
    return digest("memory id", subject + _id_fields(kind, project, entry_id if kind == "idea" else b""))[:16]


@lru_cache(maxsize=64)
def _id_fields(kind: str, project: str | None, entry_id: bytes) -> bytes:
    fields = [kind.encode(), (project or "").encode(), entry_id]
    return b"".join(len(field).to_bytes(2) + field for field in fields)


def casefolded(name: str) -> str:
    """The form in which names such as keys and entities are compared, which ignores case and spacing."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())
