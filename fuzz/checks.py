"""What must hold of any home, whatever its history."""

from hivenode.crdt.bodies import Forget, Unforget, decode_act
from hivenode.crdt.memory.view import MemoryView


def check_views_match_rebuild(home):
    replica = home.read()
    views, digest, visible = home.views(), replica.view_digest(), replica.views.totals().visible
    with home.rebuilt() as rebuilt:
        assert views == list(rebuilt.views.all())
        assert digest == rebuilt.view_digest()
    assert visible == sum(not view.is_hidden for view in views)


def check_order_is_irrelevant(world, home, batch_size=1):
    replay = world.replayed(home.entries(), batch_size)
    assert replay.authority == home.authority
    assert replay.views() == home.views()
    assert replay.digests() == home.digests()


def check_forgotten_is_hidden(home):
    """Ancestry is worked out from the parents here, so that it does not lean on the chains it checks."""
    replica = home.read()
    ancestors, forgets, unforgets = {}, [], []
    for act in [entry for entry in home.entries() if entry.is_act]:
        ancestors[act.id] = set(act.parents).union(*(ancestors[parent] for parent in act.parents))
        body = decode_act(act.body)
        if isinstance(body, Forget | Unforget) and replica.counts(act):
            (forgets if isinstance(body, Forget) else unforgets).append(act)
    forgotten = {
        act.subject
        for act in forgets
        if not any(undo.subject == act.subject and act.id in ancestors[undo.id] for undo in unforgets)
    }
    for view in home.views():
        if view.subject in forgotten:
            assert view == MemoryView(view.id, view.subject, "forgotten", view.project)
        else:
            assert view.text and not view.is_hidden
