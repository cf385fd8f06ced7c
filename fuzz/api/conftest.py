"""These tests start real nodes, so they need the scratch user and the devices that `tests/` has."""

from tests.conftest import (  # noqa: F401
    desk,
    fork_server,
    forked_processes,
    laptop,
    new_device,
    repository,
    scratch_user,
    shared,
    unstarted,
)
