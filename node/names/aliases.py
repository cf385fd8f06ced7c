"""Writing an alias on a caller's behalf."""

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.names.aliases import Space, alias_subject
from hivenode.crdt.names.bodies import Alias
from hivenode.crdt.views.naming import casefolded
from hivenode.node.access.writer import GuardedWriter


def write_alias(writer: GuardedWriter, space: Space, name: str, target: str | None) -> str:
    """Make `name` an alias of `target`, or with None end its alias. Returns the name as it was stored."""
    spell = casefolded if space == "entity" else str.strip
    name, target = spell(writer.clean(name) or ""), target and spell(writer.clean(target) or "")
    if name == target:
        raise HivenodeError("invalid", "a name cannot be an alias of itself; give two different names")
    subject = alias_subject(writer.reader.hive_id, space, name)
    writer.append(subject, Alias(space=space, name=name, target=target, **writer.common_fields))
    return name
