"""A handler for each operation. Importing the package registers them all."""

from hivenode.node.operations import (  # noqa: F401
    audit,
    bulk,
    context,
    erasing,
    feed,
    handoff,
    history,
    hive,
    names,
    notes,
    owner,
    presence,
    reading,
    recovery,
    review,
    route,
    running,
    tasks,
    tokens,
    writing,
)
