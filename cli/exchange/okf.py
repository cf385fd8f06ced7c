"""An Open Knowledge Format 0.2 bundle: one Markdown file for each memory or conversation."""

import hashlib
import io
import re
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import category, normalize

import msgspec
from ruamel.yaml import YAML

from hivenode.cli.terminal import hint, inert_document
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.release import VERSION
from hivenode.node.schema.exchange import Portable
from hivenode.node.schema.sources import Conversation
from hivenode.node.text.markdown import fenced

_NOTICE = "<!-- Written by `hivenode export`, which replaces these files. -->\n"
_OPENING = f'---\nokf_version: "0.2"\n---\n\n{_NOTICE}'
_OUR_FILE = re.compile(r"[\w-]*[0-9a-f]{12}\.md")
# One line that Markdown shows as it is. Anything else is fenced.
_PLAIN = re.compile(r"(?!\d+[.)])[^\W_](?:(?!://|www\.)[^\\`*\[\]<>&|~$@\n_]|(?<=[^\W_])_(?=[^\W_]))*")
_SIGN_ALONE = re.compile(r"(?<![\w+#])[+#]+|[+#]+(?=\w)|(?<=\d)[+#]+")
_FENCED = re.compile(r"\s*(`{3,})text\n(.*?)\n\1(?:\n|\Z)", re.DOTALL)


def _represent_text(representer: Any, text: str) -> Any:
    # Outside double quotes, YAML takes these characters for line breaks, and reads them back as spaces.
    style = '"' if re.search("[\x85\u2028\u2029]", text) else None
    return representer.represent_scalar("tag:yaml.org,2002:str", text, style=style)


@cache
def _yaml() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.width, yaml.default_flow_style = 1 << 20, False
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.yaml_representers = yaml.representer.yaml_representers | {str: _represent_text}
    # So that readers of YAML 1.1 also take `no` for text.
    yaml.resolver.add_implicit_resolver(
        "tag:yaml.org,2002:bool", re.compile("^(?:yes|no|on|off|y|n)$", re.IGNORECASE), None
    )
    return yaml


def as_yaml(fields: dict[str, Any]) -> str:
    stream = io.StringIO()
    _yaml().dump(fields, stream)
    return stream.getvalue()


def front_matter(fields: dict[str, Any]) -> str:
    return f"---\n{as_yaml(fields)}---\n"


def as_text(text: str) -> str:
    """Markdown that shows a text as it is."""
    return text if _PLAIN.fullmatch(text) and text == text.strip() else fenced(text)


def words(text: str) -> str:
    """The start of a text, without anything that could be markup. `C++` and `C#` keep their signs."""
    kept = "".join(each if category(each)[0] in "LMN" or each in "+#" else " " for each in text[:200])
    return " ".join(_SIGN_ALONE.sub(" ", kept).split())[:60].strip()


def _title(memory: Portable) -> str:
    return words(memory.name or memory.text) or memory.kind


def _file_path(kind: str, title: str, id_: str) -> str:
    slug = re.sub(r"\W+", "-", title.lower())[:40]
    return f"{kind}/{slug}-{id_[:12]}.md"


def _path(memory: Portable) -> str:
    return _file_path(memory.kind, _title(memory), str(memory.id))


def _page(memory: Portable, others: dict[str | None, Portable]) -> str:
    shown = inert_document(memory.text)
    own = {name: value for name, value in msgspec.to_builtins(memory).items() if value not in (None, [])}
    moved = ("kind", "tags", "created", *(["text"] if shown == memory.text else []))
    fields = {
        "type": memory.kind,
        "title": _title(memory),
        "tags": memory.tags,
        "generated": {"by": f"hivenode/{VERSION}", "at": memory.created},
        "status": "deprecated" if memory.state in ("superseded", "closed") else "stable",
        "hivenode": {name: value for name, value in own.items() if name not in moved},
    }
    related = {
        "Replaces": memory.replaces,
        "Informed by": memory.informed,
        "Chosen instead": [memory.instead or ""],
    }
    links = [
        f"- {relation}: [{_title(others[each])}](/{_path(others[each])})\n"
        for relation, ids in related.items()
        for each in ids
        if each in others
    ]
    return f"{front_matter(fields)}\n{as_text(shown)}\n" + "\n" * bool(links) + "".join(links)


def conversation_id(conversation: Conversation) -> str:
    """A client's own id can be any text, so a file is named after its hash."""
    return hashlib.sha256(f"{conversation.client} {conversation.id}".encode()).hexdigest()[:32]


def _conversation_title(conversation: Conversation) -> str:
    return words(conversation.title) or "conversation"


def conversation_path(conversation: Conversation) -> str:
    return _file_path("conversation", _conversation_title(conversation), conversation_id(conversation))


def transcript(conversation: Conversation) -> str:
    """A conversation's messages, each under a heading."""
    blocks = []
    for message in conversation.messages:
        text = "\n".join(filter(None, [message.text, message.error]))
        blocks.append(f"## {message.number}. {words(message.role)}\n\n{fenced(inert_document(text))}")
    return "\n\n".join(blocks)


def _conversation_page(conversation: Conversation) -> str:
    own = {name: getattr(conversation, name) for name in ("agent", "client", "project", "branch", "started")}
    fields = {
        "type": "conversation",
        "title": _conversation_title(conversation),
        "generated": {"by": f"hivenode/{VERSION}", "at": conversation.ended},
        "hivenode": {"id": conversation_id(conversation), "session": conversation.id}
        | {name: value for name, value in own.items() if value},
    }
    return f"{front_matter(fields)}\n{transcript(conversation)}\n"


class _Concept(NamedTuple):
    """A page, as the index and the log list it."""

    kind: str
    title: str
    path: str
    created: str
    is_update: bool = False


def _index(concepts: list[_Concept]) -> str:
    lines = [_OPENING]
    for kind in sorted({concept.kind for concept in concepts}):
        lines += [f"\n# {kind.replace('_', ' ').capitalize()}s\n\n"]
        lines += [f"* [{each.title}]({each.path})\n" for each in concepts if each.kind == kind]
    return "".join(lines)


def _log(concepts: list[_Concept]) -> str:
    """The log is made anew from the pages' dates. Appending to it would keep the titles of forgotten ones."""
    lines = [f"{_NOTICE}\n# Update log\n"]
    newest_first = sorted((each for each in concepts if each.created), key=lambda each: each.created)[::-1]
    for day, concepts_of_day in groupby(newest_first, lambda each: each.created[:10]):
        lines += [f"\n## {day}\n\n"]
        lines += [
            f"* **{'Update' if each.is_update else 'Creation'}**: [{each.title}](/{each.path})\n"
            for each in concepts_of_day
        ]
    return "".join(lines)


def _is_ours(file: Path) -> bool:
    return file.is_file() and b"hivenode export" in file.read_bytes()[:200]


def write_bundle(folder: Path, memories: list[Portable], conversations: list[Conversation]) -> int:
    """Write a bundle, and delete the pages of an earlier export that are not in this one.

    Otherwise a memory that has been forgotten since would stay in the folder. Returns how many were deleted.
    """
    index, log = folder / "index.md", folder / "log.md"
    if folder.is_dir() and not _is_ours(index) and any(each.name[0] != "." for each in folder.iterdir()):
        raise HivenodeError("conflict", f"{folder} holds other files; name a new or an empty folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    concepts = [
        _Concept(each.kind, _title(each), _path(each), each.created or "", bool(each.replaces))
        for each in memories
    ] + [
        _Concept("conversation", _conversation_title(each), conversation_path(each), each.started)
        for each in conversations
    ]
    for kind in {concept.kind for concept in concepts}:
        (folder / kind).mkdir(exist_ok=True)
    index.write_text(_index(concepts), encoding="utf-8")
    if _is_ours(log) or not log.exists():
        log.write_text(_log(concepts), encoding="utf-8")
    else:
        hint(f"{log} is your own, so it was left as it is.")
    by_id = {memory.id: memory for memory in memories}
    for memory in memories:
        (folder / _path(memory)).write_text(_page(memory, by_id), encoding="utf-8")
    for conversation in conversations:
        (folder / conversation_path(conversation)).write_text(_conversation_page(conversation), "utf-8")
    # Some file systems give a name back in another Unicode form.
    current = {normalize("NFC", concept.path) for concept in concepts}
    stale = [
        file
        for file in folder.glob("*/*.md")
        if _OUR_FILE.fullmatch(file.name)
        and normalize("NFC", file.relative_to(folder).as_posix()) not in current
        and f"\n  id: {file.stem[-12:]}".encode() in file.read_bytes().replace(b"'", b"")
    ]
    for file in stale:
        file.unlink()
    return len(stale)


def portable_fields(fields: dict[str, Any], body: str) -> dict[str, Any]:
    """The reverse of `_page`."""
    block, own, generated = _FENCED.match(body), fields["hivenode"], fields.get("generated")
    return {
        "kind": fields.get("type"),
        "text": block[2] if block else body.strip().partition("\n\n")[0].strip(),
        "tags": fields.get("tags"),
        "created": generated.get("at") if isinstance(generated, dict) else None,
        "project": None,
        **(own if isinstance(own, dict) else {}),
    }
