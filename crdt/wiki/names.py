"""How the notes of a wiki are named. Two devices that compile apart must choose the same names.

wiki/DOMAIN/entities/SLUG      A page. So are those under `concepts` and `summaries`.
wiki/DOMAIN/raw/SLUG-HASH      An input as it was given.
wiki/DOMAIN/settings           The domain's mode, and the issues that were dismissed.
"""

import hashlib
import re
import unicodedata
from typing import NamedTuple

from hivenode.crdt.notes.view import NoteView
from hivenode.crdt.views.naming import casefolded
from hivenode.crdt.views.view import MemoryView

ENTITIES, CONCEPTS, SUMMARIES, RAW, SETTINGS = "entities", "concepts", "summaries", "raw", "settings"
# The folders of pages, in the order in which a bare name is looked for, each with its kind of page.
PAGE_KINDS = {ENTITIES: "entity", CONCEPTS: "concept", SUMMARIES: "summary"}

_SLUG_BYTES, _HASH_DIGITS = 72, 12
_NAME = re.compile(r"wiki/([^/]+)/(?:(entities|concepts|summaries|raw)/([^/]+)|settings)")
_PLAIN_SLUG = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(?:com|lpt)[0-9]")
# These signs tell C from C++ and C#.
_SIGN = re.compile(r"(?<=[\w+])\+(?![^\W_])|(?<=\w)#(?!\w)")


class WikiName(NamedTuple):
    domain: str
    folder: str
    slug: str = ""

    @property
    def path(self) -> str:
        """The name within its domain."""
        return f"{self.folder}/{self.slug}" if self.slug else self.folder

    @property
    def note(self) -> str:
        return f"wiki/{self.domain}/{self.path}"

    @property
    def is_page(self) -> bool:
        return self.folder in PAGE_KINDS


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:_HASH_DIGITS]


def slug_of(title: str) -> str:
    """A title's letters and digits in any script, in lower case, with hyphens between the words."""
    if len(title) <= _SLUG_BYTES and _PLAIN_SLUG.fullmatch(title):
        return title
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", title).casefold())
    spelled = _SIGN.sub(lambda sign: " plus" if sign[0] == "+" else " sharp", folded)
    kept = (
        each if unicodedata.category(each)[0] in "LMN" else " " for each in re.sub("['\u2019]", "", spelled)
    )
    slug = "-".join("".join(kept).split())
    if not slug or len(slug.encode()) > _SLUG_BYTES:
        start = slug.encode()[: _SLUG_BYTES - _HASH_DIGITS - 1].decode(errors="ignore").rstrip("-")
        return f"{start}-{short_hash(slug or folded.strip())}".lstrip("-")
    return slug


def file_name(slug: str) -> str:
    """A slug as the name of a file or a folder. No slug has an underscore, so two never get the same name."""
    return f"{slug}_" if _RESERVED_ON_WINDOWS.fullmatch(slug) else slug


def loose_key(title: str) -> str:
    """What two spellings of a name share if they differ only in case, hyphens and spacing."""
    return slug_of(title).replace("-", "")


def raw_name(domain: str, title: str, content: str) -> WikiName:
    return WikiName(domain, RAW, slug_of(f"{slug_of(title)} {short_hash(content)}"))


def wiki_name(note: str) -> WikiName | None:
    """Read a note's name. A note under `wiki/` that does not keep to these forms is an ordinary note."""
    match = _NAME.fullmatch(casefolded(note)) if note[:5].lower() == "wiki/" else None
    if not match or any(part and part != slug_of(part) for part in (match[1], match[3])):
        return None
    return WikiName(match[1], match[2] or SETTINGS, match[3] or "")


def wiki_name_of(view: MemoryView) -> WikiName | None:
    return wiki_name(NoteView.of(view).detail.name) if view.kind == "note" else None
