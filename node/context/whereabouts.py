"""Answers `here`: records what a session is doing, and tells it of collisions and offers."""

from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.anchors.access import CallersCheckout
from hivenode.node.anchors.code.checkout import Checkouts
from hivenode.node.dispatch.dispatcher import Dispatcher
from hivenode.node.dispatch.telling import ADVICE, offers_for
from hivenode.node.handlers import handler
from hivenode.node.presence.checkouts import CheckoutWatcher
from hivenode.node.presence.handlers import describe_session, surroundings
from hivenode.node.presence.tracker import PresenceTracker
from hivenode.node.schema.presence import Here, PresenceReport

_WAIT_SECONDS = 2


@handler
async def here(
    request: Here,
    hive: ScopedHive,
    presence: PresenceTracker,
    checkouts: Checkouts,
    watcher: CheckoutWatcher,
    dispatcher: Dispatcher,
) -> PresenceReport:
    if session := describe_session(request, hive, presence):
        checkout = CallersCheckout(checkouts, hive, session.worktree)
        await watcher.refresh(presence, session, checkout, wait_seconds=_WAIT_SECONDS)
    await dispatcher.look(_WAIT_SECONDS)
    if session is None:
        return PresenceReport(session=None, collisions=[], notices=[])
    report = surroundings(request, hive, presence)
    if offers := offers_for(request, hive, presence):
        report.offers, report.remarks = [offer.line for offer in offers], [ADVICE]
    return report
