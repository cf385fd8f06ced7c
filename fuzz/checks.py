"""What must hold of any home, whatever its history."""

from math import isclose

from fuzz.mixed import check_releases_agree
from fuzz.reference.anchors import judge_anchors
from fuzz.reference.attributes import attributes_of
from fuzz.reference.government import Government
from fuzz.reference.links import judge_links
from fuzz.reference.memories import judge
from fuzz.reference.proposals import judge_proposals
from fuzz.reference.relations import judge_relations
from fuzz.reference.routing import judge_routings
from fuzz.reference.tasks import Standing, judge_tasks
from fuzz.speech import MOMENTS_MS
from hivenode.crdt.anchors.view import anchor_sets
from hivenode.crdt.handoffs.bodies import Handoff
from hivenode.crdt.handoffs.order import newest_first
from hivenode.crdt.handoffs.view import HandoffView
from hivenode.crdt.kinds import decode_device_body
from hivenode.crdt.log.entry import verify
from hivenode.crdt.log.storage import Table
from hivenode.crdt.memories.bodies import Claim, Retract
from hivenode.crdt.memories.confidence import decayed
from hivenode.crdt.proposals.bodies import Propose
from hivenode.crdt.proposals.view import ProposalView
from hivenode.crdt.relations.view import GROUP, decode_relation, relation_subject
from hivenode.crdt.tasks.routing import routings_in
from hivenode.crdt.tasks.view import task_detail
from hivenode.crdt.tools.view import LinkLookup, links_under
from hivenode.crdt.views.view import MemoryView


def check_home(home, expected, bodies):
    """Every check of one home. Homes that hold the same entries share `expected`.

    The views are a function of the set. So once one home's have passed, another's need only equal them, and
    what is left to check is its own store, and its confidences at the time that its own clock shows.
    """
    government, replica = expected.government, home.read()
    check_erased_is_gone(home, government, bodies)
    _check_what_counts(replica, government)
    if home.is_outdated:
        if expected.first_release_digest != replica.view_digest():
            check_releases_agree(home.views(), _todays_views(home, expected), government)
            expected.first_release_digest = replica.view_digest()
        return
    derived = _derived(replica)
    if derived != expected.derived:
        _check_matches_rebuild(home, derived)
        check_forgotten_is_hidden(derived["views"], government)
        check_verdicts_close_reviews(derived["views"], government)
        _check_views(replica, derived["views"], government, expected.memories)
        expected.derived = derived
    _check_confidences(derived["views"], expected.memories, home.clock())


def _todays_views(home, expected):
    if expected.derived:
        return expected.derived["views"]
    with home.rebuilt() as rebuilt:
        return list(rebuilt.views.all())


def check_views_match_rebuild(home):
    _check_matches_rebuild(home, _derived(home.read()))


def _check_matches_rebuild(home, kept_up):
    with home.rebuilt() as rebuilt:
        assert kept_up == _derived(rebuilt)
    assert kept_up["visible"] == sum(not view.is_hidden for view in kept_up["views"])


def _derived(replica):
    totals = replica.views.totals()
    return {
        "views": list(replica.views.all()),
        "marks": list(replica.storage.scan(Table.LOOKUPS)),
        "aliases": list(replica.storage.scan(Table.SIDE_VIEWS)),
        "digest": replica.view_digest(),
        "visible": totals.visible,
        "hidden checksum": totals.hidden_checksum,
    }


def check_order_is_irrelevant(world, home, batch_size=1, refolded_at_once=None):
    entries = home.entries()
    replay = world.replayed(entries, batch_size, refolded_at_once)
    # An erase that was disowned later in this order has cost it bodies, which it would ask a peer for.
    # A body that comes back can make another wanted, as an edit does the revoked edit that it builds on.
    asked = set()
    while wanted := set(replay.read().wanted()) - asked:
        replay.ingest(verify(entry) for entry in entries if entry.id in wanted)
        asked |= wanted
    assert replay.authority == home.authority
    assert replay.views() == home.views()
    assert replay.digests() == home.digests()
    return replay


def check_forgotten_is_hidden(views, government):
    for view in views:
        if view.id in government.erased_memories:
            assert view == MemoryView(view.id, view.subject, "erased")
        elif government.is_forgotten(view.subject):
            assert view == MemoryView(view.id, view.subject, "forgotten", view.project)
        else:
            assert view.text or view.kind in ("note", "handoff", "proposal")
            assert not view.is_hidden and view.subject not in government.erased_subjects


def check_erased_is_gone(home, government, bodies):
    """`bodies` has each entry's body by its id, or None for one that was erased as it was written."""
    held = government.entries.values()
    erased = [bodies[entry.id] for entry in held if government.erases(entry) and bodies[entry.id]]
    if not erased:
        return
    stored = b"\0".join(key + value for table in home.storage.dump().values() for key, value in table.items())
    spared = b"\0".join(entry.body for entry in held if entry.body and not government.erases(entry))
    lowered, spared = stored.lower(), spared.lower()
    for body in erased:
        assert body not in stored
        for text in _texts(decode_device_body(body)):
            assert text in spared or text not in lowered, text.decode()


def _texts(body):
    texts = [getattr(body, field, None) for field in ("text", "why", "key", "name", "target")]
    texts += [*getattr(body, "tags", ()), *getattr(body, "entities", ())]
    texts += [anchor.path for anchor in getattr(body, "anchors", ())]
    # A shorter one turns up in a hash now and then.
    return [text.lower().encode() for text in texts if text and len(text) > 5]


def check_verdicts_close_reviews(views, government):
    """Only a correction that the verdict had not seen can wait again."""
    for view in views:
        approvals, rejections = government.verdicts(view.subject, view.id)
        verdicts = approvals | rejections
        assert view.state != "held" or None not in verdicts
        for new in verdicts.keys() & view.disputed_by:
            assert any(
                not any(government.saw(verdict, entry) for verdict in verdicts[new])
                for entry in government.entries.values()
                if isinstance(body := decode_device_body(entry.body), Retract)
                and (body.memory, body.replacement) == (view.id, new)
            )


def check_against_reference(home):
    government, replica, views = Government(home.entries()), home.read(), home.views()
    memories = judge(government, home.hive.id)
    _check_what_counts(replica, government)
    _check_views(replica, views, government, memories)
    _check_confidences(views, memories, home.clock())


def _check_what_counts(replica, government):
    for entry in government.entries.values():
        assert replica.counts(entry) == government.counts(entry)


def _check_views(replica, views, government, memories):
    for view in views:
        assert view.pinned == (not view.is_hidden and government.is_pinned(view.subject, view.id))
    for key in ("gate", "review_teaching"):
        assert (getattr(replica.authority.settings, key) == "on") == government.is_on(key)
    _check_memories(views, government, memories)
    _check_handoffs(views, government)
    routings = {
        (each.project, each.preferred_device, each.allowed_agents) for each in routings_in(replica.views)
    }
    assert routings == judge_routings(government)
    _check_proposals(views, government, judge_proposals(government, replica.hive.id))
    _check_relations(replica, judge_relations(government))
    links = links_under(replica.views, LinkLookup.KIND, "")
    assert {(each.memory, each.other, each.tool, each.name) for each in links} == judge_links(government)
    _check_tasks(views, judge_tasks(government))


def _check_handoffs(views, government):
    first = {entry.subject: body for entry, body in reversed(government.read(Handoff))}
    ordered = newest_first(HandoffView.of(view) for view in views if view.kind == "handoff")
    follows = {view.id: view.detail.follows for view in ordered}
    for at, view in enumerate(ordered):
        assert (view.text, view.branch) == (first[view.subject].text, first[view.subject].branch)
        # Forked logs can make handoffs follow each other in a ring, which has no order.
        earlier = [view.id]
        while earlier[-1] in follows and len(earlier) <= len(follows):
            earlier.append(follows[earlier[-1]])
        assert earlier[-1] in follows or view.detail.follows not in [later.id for later in ordered[:at]]


def _check_tasks(views, expected):
    for view in (view for view in views if view.kind == "task"):
        detail = task_detail(view)
        dispatch = detail.dispatch
        assert expected.get((view.subject, view.id), Standing()) == Standing(
            detail.closed is not None,
            tuple((lease.by.device, lease.by.agent) for lease in detail.leases),
            dispatch and dispatch.wanted,
            tuple((offer.to, offer.is_declined) for offer in dispatch.offers) if dispatch else (),
            dispatch.passed if dispatch else (),
            detail.parent,
            detail.person,
            detail.unfinished,
        )


def _check_relations(replica, expected):
    assert expected == {
        relation_subject(replica.hive.id, view.memory, view.other): (
            view.relation,
            view.is_confirmed,
            set(view.matched_on),
        )
        for view in map(decode_relation, replica.views.side_views(GROUP))
    }


def _check_memories(views, government, expected):
    # The reference knows what claims state. A record shows no kind once it is forgotten.
    claimed = {
        e.subject for e in government.entries.values() if isinstance(decode_device_body(e.body), Claim)
    }
    views = [view for view in views if view.subject in claimed or view.state == "erased"]
    assert {view.id for view in views} == expected.keys()
    for view in views:
        argument = expected[view.id]
        if view.is_hidden or isinstance(argument, str):
            assert view.state == argument
            continue
        state = argument.state()
        assert view.state == state or (view.state == "closed" and state in ("active", "contested"))
        _check_attributes(view, argument.description)
        anchors = [(each.repository, each.anchors) for each in anchor_sets(view)]
        assert anchors == judge_anchors(government, view.subject, view.id, argument)


def _check_confidences(views, expected, now_ms):
    for view in (view for view in views if view.id in expected):
        confidence = decayed(view, now_ms).confidence
        its_confidence = -1 if view.is_hidden else expected[view.id].confidence(now_ms)
        assert confidence == its_confidence or isclose(confidence, its_confidence, abs_tol=1e-12)


def _check_attributes(view, description):
    assert attributes_of(view) == description.attributes()
    for time_ms in (moment - before for moment in MOMENTS_MS for before in (0, 1)) if view.is_live else ():
        assert view.state_at(time_ms) == (description.timing(time_ms) or view.state)


def _check_proposals(views, government, expected):
    ledgers = {view.id: ProposalView.of(view).detail for view in views if view.kind == "proposal"}
    assert expected == {
        proposal: (ledger.state.status, set(ledger.heads), len(ledger.evaluations))
        for proposal, ledger in ledgers.items()
    }
    tasks = {entry.subject: body.task_id for entry, body in government.read(Propose)}
    for proposal, ledger in ledgers.items():
        assert ledger.task == tasks[proposal]
        for entry in (government.entries[event.entry] for event in ledger.events[1:]):
            assert government.counts(entry)
            assert entry.is_act or government.grants(entry, decode_device_body(entry.body))
