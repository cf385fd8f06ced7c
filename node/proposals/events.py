"""Requests become a proposal's events: redacted, with their ids resolved, and within the owner's policy."""

import hashlib
import secrets
from collections.abc import Iterable
from typing import Any

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.log.body import encode
from hivenode.crdt.proposals.bodies import (
    AcceptOrReject,
    Evaluate,
    EvidenceItem,
    LifecycleBody,
    ProposalEvent,
    Propose,
    Reason,
    RollBack,
    Supersede,
)
from hivenode.crdt.proposals.errors import StaleHead
from hivenode.crdt.proposals.events import candidate_of, seed_for
from hivenode.crdt.proposals.naming import OWNER, key_of, reason_hash, topic_of
from hivenode.crdt.proposals.verbs import require_sound
from hivenode.crdt.proposals.view import ProposalView
from hivenode.crdt.views.naming import casefolded
from hivenode.node.access.scope import is_among
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.proposals.binding import as_first_written, resolve_task
from hivenode.node.proposals.lessons import is_label
from hivenode.node.proposals.presenter import find_proposal
from hivenode.node.schema.fields import ProjectWriteFields
from hivenode.node.schema.proposals import (
    LifecycleRequest,
    Mutation,
    OfferedEvidence,
    ProposalDecide,
    ProposalEvaluate,
    ProposalRollback,
    ProposalSubmit,
    ProposalSupersede,
)


def _matching(prefix: str, ids: Iterable[bytes]) -> bytes | None:
    """The one id that starts with a prefix, or None if none or several do."""
    wanted = prefix.strip().lower()
    found = [each for each in ids if wanted and each.hex().startswith(wanted)]
    return found[0] if len(found) == 1 else None


class EventBuilder:
    """Builds the body of a proposal's event from one request."""

    def __init__(self, writer: GuardedWriter, request: Mutation, *, by_owner: bool = False) -> None:
        self._reader = writer.reader
        self._author = OWNER if by_owner else writer.device
        self.writer = writer
        writer.require_unforgotten(request.why.splitlines())
        self.key = request.idempotency_key or secrets.token_hex(16)
        self._common: dict[str, Any] = {
            "agent": writer.common_fields["agent"],
            "session": writer.common_fields["session"],
            "why": self._text(request.why),
            # Only a hash of the idempotency key is stored, since the key itself may be a secret.
            "key": hashlib.sha256(self.key.encode()).hexdigest()[:32],
            "commit": request.commit and self._text(request.commit),
        }

    def _text(self, text: str) -> str:
        return self.writer.document(text).strip(" \t\n")

    def _task_fields(self, request: Mutation, project: str | None) -> dict[str, Any]:
        if not request.task:
            return {}
        text, key = self._text(request.task), key_of(self._author, ProposalEvent(**self._common))
        task = as_first_written(self._reader, key, text) or resolve_task(self.writer, request, text, project)
        return {"task": task.text, "task_id": task.id}

    def candidate(self, request: ProposalSubmit) -> Propose:
        earlier = [
            None if each is None else find_proposal(self._reader, each)
            for each in (request.supersedes, request.retries)
        ]
        supersedes, retries = (view.id if view else None for view in earlier)
        project = self.writer.project(
            ProjectWriteFields(project=request.project, is_global=request.is_global)
        )
        candidate = Propose(
            subject_kind=casefolded(self._text(request.kind)),
            subject_ref=self._text(request.subject),
            revision=self._text(request.revision),
            change=self.writer.document(request.change).strip("\n"),
            project=project,
            evidence=tuple(map(self._evidence_item, request.evidence)),
            supersedes=supersedes,
            retries=retries,
            **self._task_fields(request, project),
            **self._common,
        )
        self.writer.require_unforgotten(candidate.change.splitlines())
        if earlier[0]:
            self._require_same_subject(candidate, earlier[0])
        return candidate

    def _require_same_subject(self, candidate: Propose, other: ProposalView) -> None:
        names = self._reader.with_global([candidate.project]) if candidate.project else None
        if topic_of(candidate) != topic_of(
            candidate_of(self._reader.entries_of(other.id), other)
        ) or not is_among(other.project, names):
            raise HivenodeError(
                "invalid",
                "one proposal supersedes another only with the same kind and subject, in one project",
            )

    def evaluation(self, request: ProposalEvaluate, view: ProposalView) -> Evaluate:
        if unshown := [name for name in (request.method, *request.metrics) if not is_label(name)]:
            self.writer.remark(
                f"Lessons in context leave out the name {unshown[0]!r}: it is not a short label."
            )
        return Evaluate(
            method=self._text(request.method),
            result=request.result,
            metrics=tuple(sorted((self._text(name), value) for name, value in request.metrics.items())),
            links=tuple(map(self._text, request.links)),
            evidence=tuple(map(self._evidence_item, request.evidence)),
            **self._task_fields(request, view.project),
            **self._common,
        )

    def lifecycle(self, request: LifecycleRequest, view: ProposalView) -> tuple[LifecycleBody, Reason]:
        reverted: dict[str, Any] = {}
        if isinstance(request, ProposalRollback):
            reverted = {"revision": self._text(request.revision), "reference": self._text(request.reference)}
        reason = Reason(**reverted, **self._task_fields(request, view.project), **self._common)
        require_sound(reason)
        return self._transition(request, view, reason), reason

    def _transition(self, request: LifecycleRequest, view: ProposalView, reason: Reason) -> LifecycleBody:
        detail = view.detail
        known = [view.id, *(event.id for event in detail.lifecycle)]
        heads = [_matching(prefix, known) for prefix in request.head.split(",")]
        if None in heads:
            raise StaleHead(detail)
        common: dict[str, Any] = {
            "agent": reason.agent,
            "key": reason.key,
            "reason": reason_hash(encode(reason)),
            "heads": tuple(sorted({head for head in heads if head})),
        }
        if isinstance(request, ProposalDecide):
            evaluations = [event.entry for event in detail.evaluations]
            considered = [_matching(prefix, evaluations) for prefix in request.considered]
            if None in considered:
                raise HivenodeError(
                    "invalid",
                    "a considered id is not one evaluation of this proposal; `proposal show` lists them",
                )
            return AcceptOrReject(
                accepts=request.decision == "accept",
                considered=tuple(sorted({entry for entry in considered if entry})),
                no_evaluation=request.no_evaluation,
                **common,
            )
        if isinstance(request, ProposalSupersede):
            successor = find_proposal(self._reader, request.by)
            self._require_same_subject(candidate_of(self._reader.entries_of(view.id), view), successor)
            return Supersede(seed=seed_for(self._reader.entries_of(successor.id), successor), **common)
        return RollBack(**common)

    def _evidence_item(self, offered: OfferedEvidence) -> EvidenceItem:
        data = None if offered.content is None else offered.content.encode()
        digest = bytes.fromhex(offered.digest) if offered.digest else None
        size = offered.size
        if data is not None:
            actual = hashlib.sha256(data).digest(), len(data)
            if digest not in (None, actual[0]) or size not in (None, actual[1]):
                raise HivenodeError(
                    "invalid", "the evidence's digest or size is not its content's; leave them out"
                )
            digest, size = actual
        if digest is None or size is None:
            raise HivenodeError(
                "invalid", "evidence needs its `content`, or its `digest` and `size`; add them"
            )
        content = None if offered.visibility == "restricted" else offered.content
        if content and len(content) > limits.EVIDENCE_CHARS:
            raise HivenodeError(
                "too_large",
                f"stored evidence holds {limits.EVIDENCE_CHARS:,} characters at most; leave it restricted",
            )
        return EvidenceItem(
            label=self._text(offered.label),
            digest=digest,
            size=size,
            media_type=self._text(offered.type),
            visibility=offered.visibility,
            retention_days=offered.retention_days,
            content=content and self.writer.document(content),
        )
