"""A small team's hive, with something on every page of the dashboard.

Each module is a chapter. Its `tell(desk, laptop)` adds to the hive, and returns the addresses that show the
result, by the names of their screenshots. The opening comes first, and no other chapter depends on another.
"""

import pkgutil
from importlib import import_module

from tests.node.dashboard.story import opening


def tell(desk, laptop, travel=lambda device, days: None):
    addresses = opening.tell(desk, laptop, travel)
    for chapter in pkgutil.iter_modules(__path__):
        if chapter.name != "opening":
            addresses |= import_module(f"{__name__}.{chapter.name}").tell(desk, laptop)
    return addresses
