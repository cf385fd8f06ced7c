"""Explains an empty result on a device that awaits admission or a refill, and so has no memories yet."""

from hivenode.cli.invocation import Invocation


def why_empty(run: Invocation, usual: str) -> str:
    """What to say in place of an empty list."""
    # Only an empty result pays for this import.
    from hivenode.node.schema.health import Status

    status = run.call(Status())
    if status.membership == "waiting" or status.refilling:
        return f"Warning: this device does not have the hive's memories, because {status.warnings[0]}."
    return usual
