"""The sessions that are at work on this device, and what each has said that it is doing."""

import posixpath
import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.presence.beats import Activity, CheckoutState
from hivenode.node.access.clean_names import clean_branch, clean_name
from hivenode.node.access.redaction import Redactor
from hivenode.node.clock import now_ms, steady_ms
from hivenode.node.schema.fields import DEFAULT_AGENT
from hivenode.node.schema.presence import Here

# A session of this class is offered no tasks.
NO_CLASS = "none"


class SessionKey(NamedTuple):
    # The token's id is part of the key, so that one token cannot speak for another's session.
    token: bytes
    session: str
    agent: str | None


@dataclass
class LocalSession:
    name: str
    agent: str | None = None
    project: str | None = None
    # When the session last called, on this machine's steady clock.
    called_ms: int = field(default_factory=steady_ms)
    intent: str | None = None
    worktree: str | None = None
    branch: str | None = None
    # Whether the session has said that it will edit files.
    declares_mutation: bool = False
    # The paths that the session said it works on, relative to its worktree.
    declared: list[str] = field(default_factory=list)
    # The paths that hooks saw it edit, newest first.
    observed: list[str] = field(default_factory=list)
    # When hooks last reported each of those, by the wall clock, which also dates files.
    observed_ms: dict[str, int] = field(default_factory=dict)
    work_class: str | None = None
    system: str | None = None
    checkout: CheckoutState | None = None
    # The tasks that its token lets it take, as `Activity.takes` says.
    takes: str | None = None

    def activity(self, at_ms: int) -> Activity:
        return Activity(
            session=self.name,
            agent=self.agent or DEFAULT_AGENT,
            idle_ms=max(at_ms - self.called_ms, 0),
            project=self.project,
            intent=self.intent,
            worktree=self.worktree,
            branch=self.branch,
            files=tuple(dict.fromkeys([*self.declared, *self.observed])),
            mutation="observed" if self.observed else "declared" if self.declares_mutation else None,
            work_class=self.work_class,
            system=self.system,
            checkout=self.checkout,
            takes=None if self.work_class == NO_CLASS else self.takes,
        )

    def observe(self, newest_first: list[str]) -> None:
        self.observed = list(dict.fromkeys([*newest_first, *self.observed]))[: limits.FILES]
        times = self.observed_ms | dict.fromkeys(newest_first, now_ms())
        self.observed_ms = {path: times[path] for path in self.observed if path in times}

    def clear_texts(self) -> None:
        """Drop the intent, the branch and the files. A session that was editing still says that it is.

        The worktree stays, since the paths in later calls are relative to it.
        """
        self.declares_mutation = self.declares_mutation or bool(self.observed)
        self.intent = self.branch = None
        self.declared, self.observed, self.observed_ms = [], [], {}

    def describe(self, here: Here, project: str | None) -> None:
        """Update the session from a `here` request. Fields that the request leaves out stay as they were.

        The paths are checked first, so a refused request changes nothing.
        """
        worktree = _tidy(here.worktree) if here.worktree else self.worktree
        if worktree and not posixpath.isabs(worktree):
            raise HivenodeError("invalid", "the worktree is a relative path; give its whole path")
        declared = [_within(worktree, path) for path in here.files or ()]
        observed = [_within(worktree, path) for path in reversed(here.edited)]
        if self.worktree and worktree != self.worktree:
            self.declared, self.observed, self.branch = [], [], None
            self.declares_mutation, self.checkout = False, None
        if here.mutating is not None:
            self.declares_mutation = here.mutating
            self.observed = self.observed if here.mutating else []
        if here.intent is not None:
            self.intent = Redactor().clean(here.intent.strip())[: limits.INTENT_CHARS] or None
        self.worktree, self.project = worktree, project or self.project
        self.branch = clean_branch(here.branch) or self.branch
        self.declared = self.declared if here.files is None else declared
        self.observe(observed)
        self.work_class = class_named(here.work_class) or self.work_class
        self.system = here.system or self.system


def class_named(typed: str | None) -> str | None:
    return typed and " ".join(clean_name(typed).casefold().split())


def _tidy(path: str) -> str:
    # macOS and Linux may spell one accented name in two ways.
    return posixpath.normpath(unicodedata.normalize("NFC", path))[: limits.PATH_CHARS]


def _within(worktree: str | None, path: str) -> str:
    """Make a path relative to the worktree, and refuse one that is outside it."""
    tidy = _tidy(posixpath.join(worktree or "", path))
    relative = posixpath.relpath(tidy, worktree) if worktree else tidy
    if posixpath.isabs(relative) or relative.partition("/")[0] == "..":
        raise HivenodeError("invalid", f"{path} is outside the worktree; give a path within the repository")
    return relative
