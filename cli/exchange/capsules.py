"""The `capsule` commands, which share part of a hive with someone outside it as a signed file."""

import getpass
import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hivenode.cli import daemon
from hivenode.cli.daemon import CAPSULE_PASSPHRASE_VARIABLE
from hivenode.cli.encryption import supplied_passphrase
from hivenode.cli.exchange.capsule_file import CapsuleContents, pack, unpack
from hivenode.cli.exchange.exporting import exported, require_writable_file
from hivenode.cli.exchange.importing import DryRunOption
from hivenode.cli.invocation import Invocation
from hivenode.cli.options import DestinationOptions, LimitOption, span_seconds
from hivenode.cli.project import current_project, named_project
from hivenode.cli.render import more, preview
from hivenode.cli.terminal import counted, is_interactive
from hivenode.crdt import limits as format_limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.wiki.names import slug_of, wiki_name
from hivenode.node import limits
from hivenode.node.clock import from_iso, now_ms, to_iso
from hivenode.node.home.files import write_private
from hivenode.node.schema.exchange import Export, Portable
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.wiki import WikiAdopt, WikiNotesOf

PassphraseOption = Annotated[
    Path | None,
    Option(
        metavar="FILE",
        help=f"Read its passphrase here, not from {CAPSULE_PASSPHRASE_VARIABLE} or the terminal.",
    ),
]
CapsuleArgument = Annotated[Path, Argument(metavar="FILE", exists=True, dir_okay=False, help="A capsule.")]
_FINGERPRINT = 16
# Even the longest notes then fit one request.
_NOTES_AT_ONCE = 20


def _passphrase(file: Path | None, *, is_new: bool = False) -> str:
    if supplied := supplied_passphrase(file, CAPSULE_PASSPHRASE_VARIABLE):
        return supplied
    if not is_interactive():
        raise HivenodeError(
            "unauthorized",
            f"this needs a passphrase; give --passphrase-file or {CAPSULE_PASSPHRASE_VARIABLE}",
        )
    typed = getpass.getpass("The capsule's passphrase: ")
    if not typed or (is_new and getpass.getpass("Again: ") != typed):
        raise HivenodeError("invalid", "the passphrase is empty, or the two differ; try again")
    return typed


def _expiry(text: str) -> str:
    time_ms = from_iso(text) if (span := span_seconds(text)) is None else now_ms() + span * 1_000
    if not now_ms() < time_ms < format_limits.LATEST_TIME_MS:
        raise HivenodeError(
            "invalid", "--expires is past, or too far off; give a later time, or a span such as 7d"
        )
    return to_iso(time_ms)


def _earlier_versions(
    run: Invocation, memories: list[Portable], shared: dict[str | None, Portable]
) -> dict[str | None, list[str]]:
    """For each shared memory, the ids of those that it replaced, directly or not, nearest first."""
    replaces = {memory.id: memory.replaces for memory in memories}
    found = {}
    for name in shared:
        chain = list(replaces[name])
        for old in chain:
            if len(chain) >= format_limits.LINKS:
                break
            if old not in replaces:
                page = daemon.call(run.home, Export(ids=[old]))
                replaces[old] = [each for memory in page.memories for each in memory.replaces]
            chain += [each for each in replaces[old] if each not in chain]
        found[name] = [each for each in chain if each not in shared]
    return found


def capsule_export(
    run: Invocation,
    file: Annotated[Path, Argument(metavar="FILE", help="The capsule to write.")],
    project: Annotated[
        str | None, Option(metavar="NAME", help="Share this project, without global memories.")
    ] = None,
    ids: Annotated[
        list[str] | None, Option("--id", metavar="ID", help="Share this. Repeat it for several.")
    ] = None,
    domain: Annotated[
        str | None, Option(metavar="NAME", help="Share only this wiki domain's pages and raw inputs.")
    ] = None,
    encrypt: Annotated[bool, Option("--encrypt", help="Seal it with a passphrase.")] = False,
    expires: Annotated[
        str | None, Option(metavar="TIME", help="A time, or a span such as 7d or 12h.")
    ] = None,
    passphrase_file: PassphraseOption = None,
) -> None:
    """Write a signed file of one project's memories, or of those that you name.

    hivenode refuses to open an expired capsule, but cannot take back what someone has read.

    \b
    Example:
      hivenode capsule export shop.capsule --project shop --encrypt --expires 7d
    """
    if not (project and project.strip()) and not ids and not domain:
        raise HivenodeError("invalid", "say what to share, with --project, --domain or --id")
    require_writable_file(file, b'{"hivenode_capsule"')
    if domain:
        notes = run.call(WikiNotesOf(domain=domain, project=current_project(project))).notes
        memories = [Portable(id=name, kind="note", name=name, text=text) for name, text in notes.items()]
    else:
        memories = (
            [each for each in exported(run, Export(project=named_project(project))) if each.project]
            if project
            else []
        )
    memories += exported(run, Export(ids=ids)) if ids else []
    shared = {memory.id: memory for memory in memories if memory.state != "superseded" and not memory.local}
    if not shared:
        raise HivenodeError("not_found", "no live memory matches; `hivenode project list` has the projects")
    # A correction names what it replaced by id alone, so that a reader who has those can replace them.
    earlier = _earlier_versions(run, memories, shared)
    for memory in shared.values():
        memory.replaces = earlier[memory.id]
        memory.informed = [each for each in memory.informed if each in shared]
        memory.instead, memory.source = memory.instead if memory.instead in shared else None, None
    identity, expiry = run.home.identity(), None if expires is None else _expiry(expires)
    contents = CapsuleContents(
        device_name=identity.name, created=to_iso(now_ms()), expires=expiry, memories=list(shared.values())
    )
    signer, is_sealed = Signer(identity.seed), encrypt or passphrase_file is not None
    write_private(
        file, pack(contents, signer, _passphrase(passphrase_file, is_new=True) if is_sealed else None)
    )
    reply = {
        "exported": len(shared),
        "file": str(file),
        "signer": signer.key.hex(),
        "encrypted": is_sealed,
        "expires": expiry,
    }
    lines = [
        f"Wrote {counted(len(shared), 'memory', 'memories')} to {file}, "
        f"{'encrypted' if is_sealed else 'not encrypted'}.",
        f"The reader can check who signed it with --signer {signer.key.hex()[:_FINGERPRINT]}",
    ]
    run.reply(reply, lines)


@dataclass
class CapsuleOptions:
    signer: Annotated[str | None, Option(metavar="KEY", help="Refuse it unless this device signed it.")] = (
        None
    )
    passphrase_file: PassphraseOption = None

    def open(self, file: Path) -> tuple[str, CapsuleContents]:
        """Open a capsule and check its signer. Returns the signer's key in hex, and the contents."""
        key, contents = unpack(file, lambda: _passphrase(self.passphrase_file))
        wanted = self.signer and self.signer.strip().lower()
        if wanted is not None and (len(wanted) < _FINGERPRINT or not key.hex().startswith(wanted)):
            raise HivenodeError(
                "unauthorized", f"it is signed by {key.hex()[:_FINGERPRINT]}; check that with the sender"
            )
        return key.hex(), contents


def _ranked(memories: list[Portable], query: str) -> list[Portable]:
    """The memories that match a query, best first.

    Whole words are ranked by SQLite's BM25. Substring matches follow, for scripts that have no spaces.
    """
    words = re.findall(r"\w+", query.casefold())[: limits.QUERY_TERMS]
    texts = [
        " ".join([each.name or "", each.text, each.why or "", *each.tags, *each.entities])
        for each in memories
    ]
    if not words:
        return [] if query.strip() else memories
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE memories USING fts5(text, tokenize='porter unicode61')")
        database.executemany("INSERT INTO memories (rowid, text) VALUES (?, ?)", enumerate(texts))
        wanted = " OR ".join(f'"{each}"' for each in words)
        found = [row[0] for row in database.execute("SELECT rowid FROM memories(?) ORDER BY rank", [wanted])]
    parts = [each for each in words if not each.isascii()]
    found += [at for at, text in enumerate(map(str.casefold, texts)) if any(each in text for each in parts)]
    return [memories[at] for at in dict.fromkeys(found)]


def capsule_search(
    run: Invocation,
    file: CapsuleArgument,
    opening: CapsuleOptions,
    query: Annotated[
        list[str] | None, Argument(metavar="[QUERY]", help="With none, it lists everything.")
    ] = None,
    limit: LimitOption = 10,
) -> None:
    """Read a capsule without importing it. It needs no hive.

    \b
    Example:
      hivenode capsule search shop.capsule "staging port"
    """
    signer, contents = opening.open(file)
    found = _ranked(contents.memories, " ".join(query or ()))
    listed = found[: bounded(limit)]
    about = {
        "signer": signer,
        "device_name": contents.device_name,
        "created": contents.created,
        "expires": contents.expires,
    }
    lines = [f"Signed by {signer[:_FINGERPRINT]}, which calls itself {contents.device_name}."]
    lines += [f"{each.kind:<10}  {preview(each.text)}" for each in listed] + more(len(found) - len(listed))
    run.reply(
        {**about, "results": listed, "omitted": len(found) - len(listed)},
        lines + ["Nothing found."] * (not found),
    )


def _adopt_domain(
    run: Invocation, memories: list[Portable], domain: str, destination: DestinationOptions, *, dry_run: bool
) -> None:
    named = [(name, each.text) for each in memories if (name := wiki_name(each.name or "")) and name.slug]
    domains = sorted({name.domain for name, _ in named})
    if len(domains) != 1 and slug_of(domain) not in domains:
        has = (
            f"the domains {', '.join(domains)}; give one of those"
            if domains
            else "no wiki; leave out --domain"
        )
        raise HivenodeError("not_found", f"the capsule has {has}")
    notes = [(name.note, text) for name, text in named if len(domains) == 1 or name.domain == slug_of(domain)]
    fields, pages = destination.fields(), []
    for start in () if dry_run else range(0, len(notes), _NOTES_AT_ONCE):
        part = dict(notes[start : start + _NOTES_AT_ONCE])
        pages += run.call(WikiAdopt(domain=domain, notes=part, **fields)).pages
    taken = f"{counted(len(notes), 'note')} as the read-only domain {slug_of(domain)}"
    run.reply(
        {"domain": slug_of(domain), "pages": pages}, [f"{'Would take' if dry_run else 'Took'} {taken}."]
    )


def capsule_import(
    run: Invocation,
    file: CapsuleArgument,
    opening: CapsuleOptions,
    destination: DestinationOptions,
    dry_run: DryRunOption = False,
    domain: Annotated[
        str | None, Option(metavar="NAME", help="Take only its wiki, as a read-only domain of this name.")
    ] = None,
) -> None:
    """Put a capsule's memories into the review queue. No agent is given them until the owner approves.

    A wiki's pages cannot wait for review, so they are taken only with --domain. Read them first, with
    `capsule search`.

    \b
    Example:
      hivenode capsule import shop.capsule --signer 5b1f0c9e2a41e07c
    """
    from hivenode.cli.exchange.readers.capsule import read_capsule
    from hivenode.cli.exchange.sending import import_findings

    signer, contents = opening.open(file)
    if domain:
        _adopt_domain(run, contents.memories, domain, destination, dry_run=dry_run)
        return
    source = f"capsule signed by {signer[:_FINGERPRINT]}"
    findings = read_capsule(contents.memories, signer, source)
    import_run = import_findings(run, findings, destination, channel="told", for_review=True, dry_run=dry_run)
    import_run.report(source, signer=signer)
