"""How much one device may add to one project's ledger.

Only the writer checks these limits. The fold never does, so replicas agree whatever the settings were when an
event was written, and whichever release wrote it. Each device has its own allowance, so a looping agent does
not shut out the other devices. Lifecycle events are not limited here, since they are how drafts are cleared.
"""

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.governance.settings import THOUSAND
from hivenode.crdt.names.aliases import aliases_in
from hivenode.crdt.proposals.view import HOUR_MS, ProposalLookup, ProposalView, hour_key
from hivenode.crdt.views.authoring import Author
from hivenode.crdt.views.replica import Replica


def require_room_for_draft(replica: Replica, author: Author, project: str | None) -> None:
    most, names = replica.authority.settings.proposal_drafts // THOUSAND, _names_of(replica, project)
    device, drafts = author.key.hex(), replica.views.listings(ProposalLookup.DRAFT_BY)
    if sum(draft.name == device and draft.project in names for draft in drafts) >= most:
        raise HivenodeError(
            "quota",
            f"this device may have {most:,} undecided proposals {_within(project)}; try again once one is "
            "decided, or ask the owner to run `hivenode owner set proposal_drafts NUMBER`",
        )


def require_within_rate(replica: Replica, author: Author, project: str | None) -> None:
    """Count the submissions and evaluations of the last hour.

    They are counted from the views, so a restart forgives nothing. An event that is dated in the future is
    left out, so a clock that was wrong does not block writes once it is put right.
    """
    most, now_ms = replica.authority.settings.proposal_writes_per_hour // THOUSAND, author.now_ms()
    names = _names_of(replica, project)
    views = {
        view.id: view
        for hour_ms in (now_ms - HOUR_MS, now_ms)
        for view in replica.views.look_up(ProposalLookup.WRITTEN_IN_HOUR, hour_key(author.key, hour_ms))
        if view.project in names
    }
    times_ms = sorted(
        event.time_ms
        for view in views.values()
        for event in ProposalView.of(view).detail.rated_events
        if event.author == author.key and now_ms - HOUR_MS < event.time_ms <= now_ms
    )
    if len(times_ms) >= most:
        seconds = (times_ms[-most] + HOUR_MS - now_ms + 999) // 1_000
        raise HivenodeError(
            "quota",
            f"this device may write {most:,} proposals and evaluations an hour {_within(project)}; try again "
            f"in {seconds} s, or ask the owner to run `hivenode owner set proposal_writes_per_hour NUMBER`",
        )


def _names_of(replica: Replica, project: str | None) -> set[str | None]:
    return set(aliases_in(replica.views, "project").group(project)) if project else {None}


def _within(project: str | None) -> str:
    return "in one project" if project else "outside any project"
