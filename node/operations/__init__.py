"""A handler for each operation. Importing the package registers them all."""

from hivenode.node.operations import (  # noqa: F401
    audit,
    bulk,
    context,
    erasing,
    feed,
    history,
    hive,
    names,
    owner,
    reading,
    recovery,
    review,
    running,
    tokens,
    writing,
)
