"""The `owner erase` command, which previews an erasure, signs it, and waits for the files to be clean."""

from collections.abc import Sequence
from typing import Annotated

from msgspec.structs import replace
from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.owner.passphrase import PassphraseFileOption
from hivenode.cli.owner.restatements import (
    RestatementsOption,
    copies_left,
    restatements_left,
    wants_restatements,
)
from hivenode.cli.owner.signing import AUTHORITY, UnlockedOwner
from hivenode.cli.peers.syncing import wait_for_sync
from hivenode.cli.terminal import confirm, counted, is_interactive, read_secret, say
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.bodies import Erase
from hivenode.node import limits
from hivenode.node.home.layout import FIRST
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.governance import ErasurePlan, PlanErasure

_EMPTY_PLAN = ErasurePlan(subjects=[], entries=[], preview=[], acts=[], notes_to_rewrite=0)
_OTHER_LOGS = (
    "If it was typed to an agent on another device, `hivenode owner erase --activity` clears that log."
)
_OTHER_SOURCES = "Other devices are not told the string. `hivenode source erase` on each clears its sources."
_BEYOND = (
    "Backups, agents' own transcripts, the files in followed folders and revoked devices are beyond an "
    "erase. If it was a secret, change it."
)


def erase(
    run: Invocation,
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...", help="Memories, forgotten or not.")] = None,
    containing: Annotated[
        bool, Option("--containing", help="Everything that holds the string on stdin, in any letter case.")
    ] = False,
    entry: Annotated[list[str] | None, Option(metavar="ID", help="One entry, from `show --json`.")] = None,
    yes: Annotated[bool, Option("--yes", help="Do it, rather than preview it.")] = False,
    with_restatements: RestatementsOption = False,
    activity: Annotated[
        bool,
        Option("--activity", help="Clear every device's activity log of what was typed, as any erase does."),
    ] = False,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Destroy text on every device. It cannot be undone.

    When it reports done, no file of this node holds the text, and it names the devices that have yet to say
    the same. Those that are offline do it when they return.

    \b
    Examples:
      hivenode owner erase 3fa85f64 --yes
      hivenode owner erase --containing < leaked.txt
    """
    if not (ids or containing or entry or activity):
        raise HivenodeError("invalid", "give a memory's id, --entry, --containing or --activity")
    needle = read_secret("String to erase: ") if containing else None
    owner = UnlockedOwner(run, passphrase_file)
    if containing:
        # Syncing first lets the search cover what only peers hold so far.
        wait_for_sync(run)
    request = PlanErasure(ids=ids or [], entries=entry or [], containing=needle)
    plan = run.call(owner.proved(request)) if ids or containing or entry else _EMPTY_PLAN
    others = {each.id: each.text for each in plan.restatements}
    if others and (with_restatements or (not yes and wants_restatements(run, others, "Erase"))):
        request = replace(request, ids=[*request.ids, *others])
        plan, others = run.call(owner.proved(request)), {}
    sizes = ((plan.subjects, "memory", "memories"), (plan.entries, "single entry", "single entries"))
    logged = counted(plan.activity_records, "record") + " of this device's activity log"
    amount = " and ".join(counted(len(listed), *nouns) for listed, *nouns in sizes if listed)
    copied = f"the string from {counted(plan.source_texts, 'text')} in this device's sources"
    settings = counted(plan.tool_settings, "setting") + " of this device's tools"
    local = ((logged, plan.activity_records), (copied, plan.source_texts), (settings, plan.tool_settings))
    amount = " and ".join(filter(None, (amount, *(words for words, count in local if count))))
    amount = amount or "the texts in the activity logs" * activity
    reply = {"erased": False, "memories": len(plan.subjects), "entries": len(plan.entries), "acts": plan.acts}
    remarks = [f"Act {act[:SHORT_ID]} holds the string too, and acts cannot be erased." for act in plan.acts]
    reply |= {"restatements": list(others), "source_texts": plan.source_texts}
    remarks += restatements_left(others, "erase")
    remarks += copies_left(run, request.ids, "erase")
    if containing and run.home.hive_homes():
        remarks.append(
            f"Warning: this searched only the hive {run.hive or FIRST}. Run it with --hive for each other "
            "in `hivenode hive list`."
        )
    if not amount:
        if yes and containing:
            # A transcript that has yet to be read may hold it.
            run.call(owner.proved(replace(request, rewrites_notes=True)))
        run.reply({**reply, "preview": []}, ["No memory or entry holds that string.", *remarks, _OTHER_LOGS])
        return
    if not yes:
        preview = [f"{d.id[:SHORT_ID]}  {d.text}  [{d.what}: {d.effect}]" for d in plan.preview]
        if run.as_json or not is_interactive():
            ending = f"Nothing has changed. With --yes, this erases {amount}."
            run.reply({**reply, "preview": plan.preview}, [*preview, *remarks, ending])
            return
        say(*preview)
        if not confirm(f"Erase {amount}, for good?"):
            raise HivenodeError("invalid", "nothing was erased")

    if containing:
        plan = run.call(owner.proved(replace(request, rewrites_notes=True)))
    # An act that names nothing still makes each device clear its activity log.
    owner.sign([(AUTHORITY, act) for act in erase_acts(plan.subjects, plan.entries) or [Erase()]])
    waiting = wait_for_sync(run, "rewriting the files").unconfirmed
    remarks += [_OTHER_SOURCES] * containing
    if waiting and containing:
        remarks.append("They may hold other entries with the string, so run this again once they are back.")
    progress = (
        f"Yet to confirm: {', '.join(waiting)}. `hivenode status` follows that."
        if waiting
        else "Every device has confirmed."
    )
    run.reply(
        {**reply, "erased": True, "unconfirmed": waiting}, [f"Erased {amount}.", progress, *remarks, _BEYOND]
    )


def erase_acts(subjects: Sequence[tuple[bytes, Sequence[bytes]]], entries: Sequence[bytes]) -> list[Erase]:
    """As many acts as it takes to name all of these."""
    size = limits.ERASED_PER_ACT
    return [
        Erase(
            subjects=tuple((subject, tuple(ids)) for subject, ids in subjects[at : at + size]),
            entries=tuple(entries[at : at + size]),
        )
        for at in range(0, max(len(subjects), len(entries)), size)
    ]
