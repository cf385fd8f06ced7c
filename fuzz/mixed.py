"""What a home on 0.1.0 must show in the same way as today's release does with the same entries.

They may differ only where the docs say so: in a memory's attributes, in a memory that was imported or held,
and in a proposal that a decider has decided after it was superseded.
"""

from msgspec import to_builtins

from hivenode.crdt.memories.bodies import Claim
from hivenode.crdt.proposals.bodies import Supersede
from hivenode.crdt.proposals.view import ProposalView
from hivenode.crdt.tasks.view import task_detail


def check_releases_agree(old_views, views, government):
    assert [_identity(view) for view in old_views] == [_identity(view) for view in views]
    claims = government.read(Claim)
    imported = {entry.subject for entry, claim in claims if claim.origin}
    held = {entry.subject for entry, claim in claims if claim.held}
    has_new_grant = any(getattr(body, "spares_superseded", False) for _, body in government.acts)
    superseded = {
        entry.subject for entry, _ in (*government.read(Supersede), *government.acts) if has_new_grant
    }
    for old, view in zip(old_views, views, strict=True):
        if view.is_hidden or view.kind in ("note", "handoff"):
            assert (old.state, old.text) == (view.state, view.text)
        elif view.kind == "proposal":
            status = ProposalView.of(view).detail.state.status
            assert view.subject in superseded or old.detail.standing.status == status
        elif view.subject not in imported:
            assert to_builtins((old.belief, old.outcome)) == to_builtins((view.belief, view.outcome))
            assert view.subject in held or old.state == view.state
        if view.kind == "task":
            assert to_builtins(old.detail.leases if old.detail else ()) == to_builtins(
                task_detail(view).leases
            )


def _identity(view):
    return view.id, view.subject, view.project, view.kind, view.pinned
