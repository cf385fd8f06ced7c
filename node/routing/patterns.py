"""Sends mined patterns to their projects' hives: a failure to review, and the others to the ledger as drafts.

An item's text has only the pattern's key, so that two runs, or two devices, make one item. What differs
between them, the count and the events, goes into its reason.
"""

from hivenode.crdt.errors import HivenodeError
from hivenode.node.access.scope import Scope
from hivenode.node.schema.events import MINED_REVISION, MINING_AGENT, Pattern, Patterns
from hivenode.node.schema.memories import Remember, Search
from hivenode.node.schema.operation import Perform
from hivenode.node.schema.proposals import ProposalList, ProposalSubmit

_MOST_NEW_ITEMS = 100
_TAG, _PROPOSAL_KIND = "recurring-failure", "workflow"


async def enqueue(mined: Patterns, scope: Scope, perform: Perform) -> Patterns:
    scope.require_writing()
    made = 0
    for pattern in mined.patterns:
        if made == _MOST_NEW_ITEMS:
            mined.remarks.append(
                f"{made} items were made, which is the most for one run; run it again for the rest."
            )
            break
        try:
            send = _hold_failure if pattern.kind == "failure" else _draft_proposal
            await send(pattern, scope.agent or MINING_AGENT, perform)
        except HivenodeError as error:
            mined.remarks.append(f"{pattern.key} was not sent: {error.message}.")
        made += pattern.is_new
    return mined


def _citation(pattern: Pattern) -> str:
    gap = f", about every {pattern.every_hours:g} hours" if pattern.every_hours else ""
    return (
        f"It happened in {pattern.occasions:,} tasks or sessions from {pattern.first[:10]} to "
        f"{pattern.last[:10]}"
        f'{gap}, last as "{pattern.title}". Events: {", ".join(pattern.events)}.'
    )


async def _hold_failure(pattern: Pattern, agent: str, perform: Perform) -> None:
    """One that the owner has rejected is not raised again."""
    text, is_global = f"The failure {pattern.key} keeps recurring.", pattern.project is None
    earlier = await perform(
        Search(tags=[_TAG], state="all", limit=-1, project=pattern.project, is_global=is_global)
    )
    memory = next(
        (each for each in earlier.results if each.text == text and bool(each.project) != is_global), None
    )
    pattern.is_new = memory is None
    memory = memory or await perform(
        Remember(
            text=text,
            why=_citation(pattern),
            tags=[_TAG],
            project=pattern.project,
            is_global=is_global,
            agent=agent,
            channel="sense",
            volatile=False,
            for_review=True,
        )
    )
    pattern.item = memory.id


async def _draft_proposal(pattern: Pattern, agent: str, perform: Perform) -> None:
    """A workflow that turns out to be a routine keeps its proposal, so both have one subject."""
    is_global = pattern.project is None
    listed = await perform(
        ProposalList(
            kind=_PROPOSAL_KIND,
            subject=pattern.key,
            revision=MINED_REVISION,
            drafts=True,
            project=pattern.project,
            is_global=is_global,
        )
    )
    proposal = next((each for each in listed.proposals if bool(each.project) != is_global), None)
    if proposal:
        pattern.item = proposal.id
        return
    advice = (
        "Schedule {} as a routine." if pattern.kind == "routine" else "Write down {} as a reusable workflow."
    )
    drafted = await perform(
        ProposalSubmit(
            kind=_PROPOSAL_KIND,
            subject=pattern.key,
            revision=MINED_REVISION,
            change=advice.format(pattern.key),
            why=_citation(pattern),
            project=pattern.project,
            is_global=is_global,
            agent=agent,
        )
    )
    pattern.item, pattern.is_new = drafted.id, True
