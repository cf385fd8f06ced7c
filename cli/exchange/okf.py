"""An Open Knowledge Format 0.2 bundle: one Markdown file for each memory."""

import io
import re
from pathlib import Path
from typing import Any

import msgspec
from ruamel.yaml import YAML

from hivenode.cli.terminal import inert_document
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.release import VERSION
from hivenode.node.schema.exchange import Portable

_OPENING = (
    '---\nokf_version: "0.2"\n---\n\n<!-- Written by `hivenode export`, which replaces these files. -->\n'
)
_OUR_FILE = re.compile(r"[\w-]*[0-9a-f]{12}\.md")
# One line that Markdown shows as it is. Anything else is fenced.
_PLAIN = re.compile(r"(?!\d+[.)])[^\W_](?:(?!://|www\.)[^\\`*\[\]<>&|~$@\n_]|(?<=[^\W_])_(?=[^\W_]))*")
_FENCED = re.compile(r"\s*(`{3,})text\n(.*?)\n\1(?:\n|\Z)", re.DOTALL)


def _title(memory: Portable) -> str:
    return " ".join(re.findall(r"[^\W_]+", memory.name or memory.text[:200]))[:60].strip() or memory.kind


def _path(memory: Portable) -> str:
    slug = re.sub(r"\W+", "-", _title(memory).lower())[:40]
    return f"{memory.kind}/{slug}-{str(memory.id)[:12]}.md"


def _page(memory: Portable, others: dict[str | None, Portable], yaml: YAML) -> str:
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
    head = io.StringIO()
    yaml.dump(fields, head)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", shown))])
    body = shown if _PLAIN.fullmatch(shown) and shown == shown.strip() else f"{fence}text\n{shown}\n{fence}"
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
    return f"---\n{head.getvalue()}---\n\n{body}\n" + "\n" * bool(links) + "".join(links)


def write_bundle(folder: Path, memories: list[Portable]) -> None:
    """Write a bundle, and delete the pages of an earlier export whose memories are not in this one.

    Otherwise a memory that has been forgotten since would stay in the folder.
    """
    index = folder / "index.md"
    is_ours = index.is_file() and b"hivenode export" in index.read_bytes()[:200]
    if folder.is_dir() and not is_ours and any(not each.name.startswith(".") for each in folder.iterdir()):
        raise HivenodeError("conflict", f"{folder} holds other files; name a new or an empty folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    yaml = YAML(typ="safe", pure=True)
    yaml.width, yaml.default_flow_style = 1 << 20, False
    yaml.representer.sort_base_mapping_type_on_output = False
    # So that readers of YAML 1.1 also take `no` for text.
    yaml.resolver.add_implicit_resolver(
        "tag:yaml.org,2002:bool", re.compile("^(?:yes|no|on|off|y|n)$", re.IGNORECASE), None
    )
    by_id, lines = {memory.id: memory for memory in memories}, [_OPENING]
    for kind in sorted({memory.kind for memory in memories}):
        lines += [f"\n# {kind.replace('_', ' ').capitalize()}s\n\n"]
        lines += [f"* [{_title(memory)}]({_path(memory)})\n" for memory in memories if memory.kind == kind]
        (folder / kind).mkdir(exist_ok=True)
    index.write_text("".join(lines), encoding="utf-8")
    for memory in memories:
        (folder / _path(memory)).write_text(_page(memory, by_id, yaml), encoding="utf-8")
    current = {str(memory.id)[:12] for memory in memories}
    for file in folder.glob("*/*.md"):
        if (
            _OUR_FILE.fullmatch(file.name)
            and file.stem[-12:] not in current
            and f"\n  id: {file.stem[-12:]}".encode() in file.read_bytes().replace(b"'", b"")
        ):
            file.unlink()


def portable_fields(fields: dict[str, Any], body: str) -> dict[str, Any]:
    """The reverse of `_page`."""
    fenced, own, generated = _FENCED.match(body), fields["hivenode"], fields.get("generated")
    return {
        "kind": fields.get("type"),
        "text": fenced[2] if fenced else body.strip().partition("\n\n")[0].strip(),
        "tags": fields.get("tags"),
        "created": generated.get("at") if isinstance(generated, dict) else None,
        "project": None,
        **(own if isinstance(own, dict) else {}),
    }
