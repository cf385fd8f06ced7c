"""A handler for each operation. Importing the package registers them all."""

from hivenode.node.operations import (  # noqa: F401
    audit,
    bulk,
    erasing,
    feed,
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
