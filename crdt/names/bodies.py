"""What an alias says. The rules for changing a body are in `log/body.py`."""

from hivenode.crdt.log.body import DeviceBody, Name, Project


class Alias(DeviceBody, frozen=True, kw_only=True, tag="alias"):
    """Makes `name` another name for `target`, among entities or projects. No target undoes that."""

    space: Name
    name: Project
    target: Project | None = None
