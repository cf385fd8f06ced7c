"""The `wiki` commands that write."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import DestinationOptions, WriteOptions
from hivenode.cli.terminal import counted, decoded, hint, is_interactive, read_stdin, table
from hivenode.cli.wiki.reading import DomainArgument, domain_lines, issue_lines
from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.node.schema.decoding import decode_request
from hivenode.node.schema.wiki import DomainMode, WikiCompile, WikiDismiss, WikiFix, WikiMode, WikiShare

_OUTLINE_FIELDS = ("summary", "entities", "concepts", "tags")


def _outline(file: Path) -> dict[str, Any]:
    try:
        outline = msgspec.json.decode(decoded(file.read_bytes(), file), type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise HivenodeError("invalid", f"{file} is not a JSON object ({error}); check it") from None
    if unknown := outline.keys() - set(_OUTLINE_FIELDS):
        raise HivenodeError(
            "invalid", f"{file} has the field {min(unknown)!r}; it takes {', '.join(_OUTLINE_FIELDS)}"
        )
    return outline


def wiki_compile(
    run: Invocation,
    domain: DomainArgument,
    title: Annotated[str, Option(metavar="TEXT", help="Inputs with one title share a summary page.")],
    write_options: WriteOptions,
    destination: DestinationOptions,
    entities: Annotated[
        list[str] | None,
        Option("--entity", metavar="NAME", help="A thing that it is about. Repeat it for several."),
    ] = None,
    concepts: Annotated[
        list[str] | None, Option("--concept", metavar="NAME", help="An idea that it explains. Likewise.")
    ] = None,
    tags: Annotated[
        list[str] | None, Option("--tag", metavar="TAG", help="A tag for its summary page.")
    ] = None,
    summary: Annotated[str | None, Option(metavar="TEXT", help="What it says, in a sentence or two.")] = None,
    outline: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="JSON with `entities` and `concepts`: each a name, description, facts, tags and related.",
        ),
    ] = None,
) -> None:
    """Merge a document or a finding on stdin into a domain's pages.

    If you name no entity or concept, its proper names and headings are taken.

    \b
    Example:
      hivenode wiki compile payments --title "Refund runbook" --entity Stripe < refunds.md
    """
    if is_interactive():
        hint("Type the content, and end it with Ctrl-D.")
    fields = _outline(outline) if outline else {}
    fields |= {"domain": domain, "title": title, "content": read_stdin(4 * limits.NOTE_CHARS)}
    request = decode_request(WikiCompile, msgspec.json.encode(fields))
    assert isinstance(request, WikiCompile)
    compiled = run.call(
        msgspec.structs.replace(
            request,
            summary=summary or request.summary,
            entities=[*request.entities, *(entities or ())],
            concepts=[*request.concepts, *(concepts or ())],
            tags=[*request.tags, *(tags or ())],
            **write_options.fields(),
            **destination.fields(),
        )
    )
    run.reply(compiled, [*table([(page.change, page.name) for page in compiled.pages]), *compiled.remarks])


def wiki_fix(
    run: Invocation,
    domain: DomainArgument,
    write_options: WriteOptions,
    destination: DestinationOptions,
    ids: Annotated[
        list[str] | None, Argument(metavar="[ISSUE]...", help="By default, all that need no person.")
    ] = None,
) -> None:
    """Mend misspelt links and missing backlinks.

    \b
    Example:
      hivenode wiki fix payments
    """
    found = run.call(WikiFix(domain=domain, ids=ids or [], **write_options.fields(), **destination.fields()))
    run.reply(found, [f"Fixed {counted(len(found.fixed), 'issue')}.", *issue_lines(found), *found.remarks])


def wiki_dismiss(
    run: Invocation,
    domain: DomainArgument,
    ids: Annotated[list[str], Argument(metavar="ISSUE...", help="Ids from `wiki health`.")],
    write_options: WriteOptions,
    destination: DestinationOptions,
) -> None:
    """Stop reporting an issue, on every device.

    \b
    Example:
      hivenode wiki dismiss payments 5b1f0c9e2a
    """
    found = run.call(WikiDismiss(domain=domain, ids=ids, **write_options.fields(), **destination.fields()))
    run.reply(found, issue_lines(found))


def wiki_mode(
    run: Invocation,
    domain: DomainArgument,
    mode: Annotated[DomainMode, Argument(metavar="open|read-only|collective", case_sensitive=False)],
    write_options: WriteOptions,
    destination: DestinationOptions,
) -> None:
    """Say who writes to a domain: anyone, nobody, or the domains that are opted in to it.

    \b
    Example:
      hivenode wiki mode team collective --global
    """
    found = run.call(WikiMode(domain=domain, mode=mode, **write_options.fields(), **destination.fields()))
    run.reply(found, domain_lines(found))


def wiki_share(
    run: Invocation,
    domain: DomainArgument,
    collective: Annotated[str, Argument(metavar="COLLECTIVE", help="A collective domain of the same hive.")],
    write_options: WriteOptions,
    destination: DestinationOptions,
    stop: Annotated[bool, Option("--stop", help="Take it out again.")] = False,
) -> None:
    """Opt a domain in to a collective one, which then shows its pages.

    \b
    Example:
      hivenode wiki share payments team
    """
    fields = {**write_options.fields(), **destination.fields()}
    found = run.call(WikiShare(domain=domain, collective=collective, stop=stop, **fields))
    run.reply(found, domain_lines(found))
