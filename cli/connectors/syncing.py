"""One sync of one connector.

The feed says whether anything has changed since the last sync. If nothing has, nothing is read. Otherwise the
chosen memories are listed and compared with the mirror, and only the differences are written. Comparing, and
not replaying events, is what takes text out however it left: by a forget, an erase, a move or a restore.
"""

import hashlib
from datetime import UTC, date, datetime

import msgspec

from hivenode.cli.connectors.connector import Changes, Connector
from hivenode.cli.connectors.material import Material, main_names, read_fields, read_material, read_relations
from hivenode.cli.connectors.settings import Settings, save
from hivenode.cli.invocation import Invocation
from hivenode.cli.peers.syncing import missing_hives
from hivenode.cli.terminal import progress
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.release import VERSION
from hivenode.node.schema.feed import Feed
from hivenode.node.schema.hives import HiveList
from hivenode.node.schema.names import ProjectList


def _follow_feed(run: Invocation, settings: Settings, cursor: str | None) -> tuple[set[str] | None, str]:
    """The ids that have changed since a cursor, or None if that is unknown, and the next cursor."""
    changed: set[str] = set()
    try:
        while cursor:
            page = run.call(Feed(after=cursor, limit=-1, **read_fields(settings)))
            changed, cursor = changed.union(event.id for event in page.events), page.cursor
            if not page.more:
                return changed, cursor
    except HivenodeError as error:
        # A restore makes the cursor stale.
        if error.code not in ("stale", "invalid"):
            raise
    return None, run.call(Feed(after="now", limit=0, **read_fields(settings))).cursor


def _circumstances(connector: Connector) -> str:
    """A hash of what the feed does not report. It has the date, because memories expire."""
    run, settings = connector.run, connector.settings
    listed = run.in_hive(None).call(HiveList()).hives
    hives = [(each.id, each.projects, each.membership) for each in listed]
    projects = run.call(ProjectList()).projects
    aliases = sorted((each.name, each.aliases) for each in projects if each.aliases)
    known = (VERSION, date.today(), hives, aliases, sorted(main_names(run, settings).items()))
    return hashlib.sha256(msgspec.json.encode(known)).hexdigest()


def sync(name: str, connector: Connector, *, is_full: bool) -> Changes:
    run, settings = connector.run, connector.settings
    if not connector.is_mirror:
        changes = connector.sync(Material())
    else:
        # Both are taken before the memories are read, so a change during the sync is seen by the next.
        changed, cursor = _follow_feed(run, settings, None if is_full else settings.cursor)
        circumstances = _circumstances(connector)
        is_quiet = changed == set() and circumstances == settings.circumstances and not settings.conversations
        if is_quiet and connector.count() == settings.mirrored:
            changes = Changes()
        else:
            # If this sync is cut short, the next one must not take the mirror for up to date.
            settings.circumstances = None
            save(run.home, name, settings)
            material = read_material(run, settings, changed)
            if connector.has_relations:
                material.relations = read_relations(run, settings)
            with progress(lambda: f"syncing {name}"):
                changes = connector.sync(material)
        changes.warnings += [
            f"Nothing of the hive {hive.name} is mirrored, because {hive.problem}."
            for hive in missing_hives(run.in_hive(None))
        ]
        settings.cursor, settings.circumstances = cursor, None if changes.warnings else circumstances
    settings.mirrored = connector.count()
    settings.synced = datetime.now(UTC).isoformat(timespec="seconds")
    save(run.home, name, settings)
    return changes
