"""The lessons of the proposals that are related to the one that a request for context names."""

from hivenode.node.access.reader import ScopedReader
from hivenode.node.context.composer import Composer
from hivenode.node.context.room import Section
from hivenode.node.proposals.lessons import lesson_line, related
from hivenode.node.proposals.presenter import ProposalPresenter, find_proposal


def lessons_section(composer: Composer, reader: ScopedReader) -> tuple[Section, int]:
    """The lessons, and how many more there are."""
    request = composer.request
    if request.proposal is None:
        return Section("lesson", []), 0
    ledger = ProposalPresenter(reader, composer.eligibility.projects)
    found = related(reader, ledger, find_proposal(reader, request.proposal))
    found = [each for each in found if each[0].id.hex() not in request.known]
    lessons = [{view.id.hex(): lesson_line(ledger, view, tie)} for view, tie in found[: composer.most_items]]
    return Section("lesson", lessons), len(found) - len(lessons)
