"""Options that the ledger's commands share, the owner's among them."""

import codecs
import hashlib
import mimetypes
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from hivenode.cli.options import CallerOptions
from hivenode.cli.terminal import decoded
from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.node.schema.proposals import (
    OfferedEvidence,
    ProposalDecide,
    ProposalRollback,
    ProposalSupersede,
    Visibility,
)

ProposalArgument = Annotated[str, Argument(metavar="PROPOSAL", help="Its id, or the start of it.")]


@dataclass(kw_only=True)
class ProvenanceOptions(CallerOptions):
    why: Annotated[str, Option(metavar="TEXT", help="The motivation, rationale or reason.")]
    idempotency_key: Annotated[
        str | None,
        Option(metavar="KEY", help="An exact retry under this key does nothing."),
    ] = None
    task: Annotated[
        str | None,
        Option(
            metavar="REF", help="The id of a task that you hold, `.` for the only one, or any other text."
        ),
    ] = None
    commit: Annotated[str | None, Option(metavar="REF", help="The commit that it came from.")] = None

    def fields(self) -> dict[str, Any]:
        return {
            **super().fields(),
            "why": self.why,
            "idempotency_key": self.idempotency_key,
            "task": self.task,
            "commit": self.commit,
        }


@dataclass
class FileOptions:
    evidence: Annotated[
        list[Path] | None,
        Option(metavar="FILE", exists=True, dir_okay=False, help="Cite a file. Repeat it for several."),
    ] = None
    visibility: Annotated[
        Visibility,
        Option(help="Restricted stores only the name, digest, size and type. Only public is compiled."),
    ] = "restricted"
    retention_days: Annotated[
        int | None, Option(metavar="N", help="Declared, not enforced. By default, the owner's longest.")
    ] = None

    def offered(self) -> list[OfferedEvidence]:
        return [self._offer(file) for file in self.evidence or ()]

    def _offer(self, file: Path) -> OfferedEvidence:
        digest, size, start = hashlib.sha256(), 0, b""
        with file.open("rb") as stream:
            while chunk := stream.read(1 << 20):
                digest.update(chunk)
                size, start = size + len(chunk), start or chunk
        is_stored = self.visibility != "restricted"
        if is_stored and size > 4 * limits.EVIDENCE_CHARS:
            raise HivenodeError("too_large", f"{file} is too long to store; leave it restricted")
        return OfferedEvidence(
            label=file.name,
            type=mimetypes.guess_type(file)[0] or "application/octet-stream",
            digest=digest.hexdigest(),
            size=size,
            content="\ufeff" * start.startswith(codecs.BOM_UTF8) + decoded(start, file)
            if is_stored
            else None,
            visibility=self.visibility,
            retention_days=self.retention_days,
        )


def _require_filled_in(**options: str) -> None:
    """The dashboard's commands leave these empty. They are refused before a passphrase is asked for."""
    if empty := [name for name, value in options.items() if not value.strip()]:
        raise HivenodeError("invalid", f"`--{empty[0]}` is empty; fill it in, and run the command again")


@dataclass(kw_only=True)
class _AtHead(ProvenanceOptions):
    id: ProposalArgument
    head: Annotated[
        list[str], Option("--head", metavar="HEAD", help="Its head, as you saw it. A conflict has several.")
    ]

    def fields(self) -> dict[str, Any]:
        _require_filled_in(why=self.why)
        return {**super().fields(), "id": self.id, "head": ",".join(self.head)}


@dataclass(kw_only=True)
class DecideOptions(_AtHead):
    decision: Annotated[Literal["accept", "reject"], Argument(metavar="accept|reject", help="The decision.")]
    considered: Annotated[
        list[str] | None, Option(metavar="ID", help="An evaluation that you weighed. Repeat it for several.")
    ] = None
    no_evaluation: Annotated[bool, Option("--no-evaluation", help="Reject it without weighing any.")] = False

    def request(self) -> ProposalDecide:
        return ProposalDecide(
            decision=self.decision,
            considered=self.considered or [],
            no_evaluation=self.no_evaluation,
            **self.fields(),
        )


@dataclass(kw_only=True)
class SupersedeOptions(_AtHead):
    by: Annotated[str, Option(metavar="ID", help="The proposal that takes its place.")]

    def request(self) -> ProposalSupersede:
        _require_filled_in(by=self.by)
        return ProposalSupersede(by=self.by, **self.fields())


@dataclass(kw_only=True)
class RollbackOptions(_AtHead):
    revision: Annotated[str, Option(metavar="REV", help="The revision that was reverted.")]
    reference: Annotated[str, Option(metavar="REF", help="The revert itself: a commit, a ticket or a link.")]

    def request(self) -> ProposalRollback:
        _require_filled_in(revision=self.revision, reference=self.reference)
        return ProposalRollback(revision=self.revision, reference=self.reference, **self.fields())
