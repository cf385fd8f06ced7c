"""Proposals as replies. Nothing here depends on the clock or on which replica answers."""

from collections import defaultdict
from typing import Any, TypeVar

from msgspec import UNSET
from propcache import cached_property

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.settings import THOUSAND, VISIBILITIES
from hivenode.crdt.proposals.bodies import (
    AcceptOrReject,
    Evaluate,
    EvidenceItem,
    LifecycleEvent,
    ProposalEvent,
    Propose,
    Reason,
    RollBack,
    Supersede,
)
from hivenode.crdt.proposals.events import candidate_of, event_of
from hivenode.crdt.proposals.naming import proposal_id
from hivenode.crdt.proposals.view import CountedEvent, ProposalLookup, ProposalView, head_of
from hivenode.crdt.views.view_entries import ViewEntries
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import Projects, is_among
from hivenode.node.clock import to_iso
from hivenode.node.schema.proposals import Cited, Evaluation, Proposal, Quarantined, Transition

_P = TypeVar("_P", bound=Proposal)
_NO_REASON = Reason(agent="-", key="-", why="[erased, or not held here]")


def find_proposal(reader: ScopedReader, prefix: str) -> ProposalView:
    try:
        view = reader.find(prefix)
    except HivenodeError as error:
        if error.code != "not_found":
            raise
        raise HivenodeError("not_found", "no proposal has that id; see `hivenode proposal list`") from None
    if view.kind != "proposal":
        raise HivenodeError("invalid", f"that is a {view.kind}; see `hivenode proposal list`")
    proposal = ProposalView.of(view)
    if not proposal.is_live:
        raise HivenodeError("invalid", f"that proposal is quarantined: {proposal.detail.quarantine[0][1]}")
    return proposal


def evaluation_id(entry: bytes) -> str:
    return entry[:16].hex()


def _task_fields(event: ProposalEvent) -> dict[str, Any]:
    return {"task": event.task, "task_id": event.task_id.hex() if event.task_id else UNSET}


class ProposalPresenter:
    def __init__(self, reader: ScopedReader, projects: Projects = None, narrowest: str = "internal") -> None:
        """The content of evidence is shown if its visibility is `narrowest` or wider."""
        self._reader = reader
        self._projects = projects
        self._shown = VISIBILITIES[VISIBILITIES.index(narrowest) :]
        # For each proposal that `status` has visited, whether it is on a cycle of supersessions.
        self._on_cycle: dict[bytes, bool] = {}

    @cached_property
    def everything(self) -> list[ProposalView]:
        """All proposals in the chosen projects, newest first, even those whose candidate is quarantined."""
        stored = self._reader.look_up(ProposalLookup.ALL)
        views = (ProposalView.of(view) for view in stored if is_among(view.project, self._projects))
        return sorted(views, key=lambda view: (view.created_ms, view.id), reverse=True)

    @cached_property
    def candidates(self) -> dict[bytes, Propose]:
        """The submitted change of each proposal that is not quarantined, by the proposal's id."""
        return {
            view.id: candidate_of(self._reader.entries_of(view.id), view)
            for view in self.everything
            if view.is_live
        }

    def status(self, view: ProposalView) -> str:
        """A proposal's status, which is `conflicted` if it is on a cycle of supersessions.

        A cycle can form while devices are apart: one supersedes A by B, and another supersedes B by A.
        """
        path: dict[bytes, int] = {}
        current: ProposalView | None = view
        while current and current.id not in self._on_cycle and current.id not in path:
            path[current.id] = len(path)
            successor = self._reader.get(current.detail.state.successor or bytes(16))
            current = ProposalView.of(successor) if successor and successor.kind == "proposal" else None
        start = path.get(current.id, len(path)) if current else len(path)
        self._on_cycle |= {each: at >= start for each, at in path.items()}
        return "conflicted" if self._on_cycle[view.id] else view.detail.state.status

    def lineage(self, view: ProposalView) -> set[bytes]:
        """The ids of this proposal and of all that are joined to it by retries and supersessions."""
        joined = defaultdict(set)
        for other in self.everything:
            if candidate := self.candidates.get(other.id):
                for linked in filter(
                    None, (candidate.supersedes, candidate.retries, other.detail.state.successor)
                ):
                    joined[other.id].add(linked)
                    joined[linked].add(other.id)
        found, unread = {view.id}, [view.id]
        while unread:
            fresh = joined[unread.pop()] - found
            found |= fresh
            unread += fresh
        return found

    def present(self, view: ProposalView, shape: type[_P], **more: Any) -> _P:
        entries = self._reader.entries_of(view.id)
        detail, candidate = view.detail, candidate_of(entries, view)
        lifecycle = {event.id: self._transition(entries, event, candidate) for event in detail.lifecycle}
        return shape(
            **self._attribution(entries, detail.candidate, candidate),
            status=self.status(view),  # type: ignore[arg-type]
            head=head_of(detail),
            heads=[head.hex() for head in detail.heads],
            project=view.project,
            kind=candidate.subject_kind,
            subject=candidate.subject_ref,
            revision=candidate.revision,
            change=candidate.change,
            evidence=list(map(self._cited, candidate.evidence)),
            supersedes=self._link(candidate.supersedes),
            retries=self._link(candidate.retries),
            superseded_by=self._link(detail.state.successor),
            evaluations=self.evaluations(view),
            decision=lifecycle.get(detail.state.decision or b""),
            lifecycle=list(lifecycle.values()),
            quarantine=self.quarantine(view),
            quarantined=detail.quarantined,
            **more,
        )

    def evaluations(self, view: ProposalView) -> list[Evaluation]:
        entries = self._reader.entries_of(view.id)
        said = ((each, event_of(entries, each.entry)) for each in view.detail.evaluations)
        return [
            Evaluation(
                **{**self._attribution(entries, counted, body), "id": evaluation_id(counted.entry)},
                method=body.method,
                result=body.result,
                metrics=dict(body.metrics),
                links=list(body.links),
                evidence=list(map(self._cited, body.evidence)),
            )
            for counted, body in said
            if isinstance(body, Evaluate)
        ]

    def quarantine(self, view: ProposalView) -> list[Quarantined]:
        return [
            Quarantined(
                proposal=view.id.hex(),
                entry=entry_id.hex(),
                device_name=self._name(entry.author),
                diagnostic=diagnostic,
            )
            for entry_id, diagnostic in view.detail.quarantine
            if (entry := self._reader.entries_of(view.id).get(entry_id))
        ]

    def _name(self, device: bytes | None) -> str | None:
        admitted = self._reader.authority.devices.get(device or b"")
        return admitted.name if admitted else None

    def _link(self, proposal: bytes | None) -> str | None:
        return proposal.hex() if proposal and self._reader.get(proposal) else None

    def _attribution(
        self, entries: ViewEntries, counted: CountedEvent, event: ProposalEvent
    ) -> dict[str, Any]:
        entry = entries.get(counted.entry)
        assert entry is not None
        device = event.device if entry.is_act and isinstance(event, LifecycleEvent) else entry.author
        return {
            "id": counted.id.hex(),
            "entry": entry.id.hex(),
            "time": to_iso(entry.time_ms),
            "device": device.hex() if device else None,
            "device_name": self._name(device),
            "agent": event.agent,
            "by_owner": entry.is_act,
            "session": event.session,
            **_task_fields(event),
            "commit": event.commit,
            "why": event.why,
        }

    def _transition(self, entries: ViewEntries, counted: CountedEvent, candidate: Propose) -> Transition:
        event = event_of(entries, counted.entry)
        reason = event_of(entries, counted.reason) if counted.reason else _NO_REASON
        assert isinstance(event, LifecycleEvent) and isinstance(reason, Reason)
        common: dict[str, Any] = self._attribution(entries, counted, event) | {
            "heads": [head.hex() for head in event.heads]
        }
        common |= {"why": reason.why, "session": reason.session, "commit": reason.commit}
        common |= _task_fields(reason)
        if isinstance(event, AcceptOrReject):
            return Transition(
                action="accepted" if event.accepts else "rejected",
                considered=list(map(evaluation_id, event.considered)),
                no_evaluation=event.no_evaluation,
                **common,
            )
        if isinstance(event, Supersede):
            successor = proposal_id(entries.hive, candidate, event.seed)
            return Transition(action="superseded", superseded_by=self._link(successor), **common)
        assert isinstance(event, RollBack)
        return Transition(
            action="rolled_back", revision=reason.revision, reference=reason.reference, **common
        )

    def _cited(self, evidence: EvidenceItem) -> Cited:
        """Present evidence, with its visibility and retention capped by the owner's current settings.

        The cap is applied on reading, so an event that bypassed the node's checks cannot exceed it.
        """
        policy = self._reader.authority.settings
        declared = evidence.visibility if evidence.visibility in VISIBILITIES else VISIBILITIES[0]
        visibility = min(declared, policy.evidence_visibility, key=VISIBILITIES.index)
        longest_days = policy.evidence_retention_days // THOUSAND
        return Cited(
            label=evidence.label,
            digest=evidence.digest.hex(),
            size=evidence.size,
            type=evidence.media_type,
            visibility=visibility,
            retention_days=longest_days
            if evidence.retention_days is None
            else min(evidence.retention_days, longest_days),
            content=evidence.content if visibility in self._shown else None,
        )
