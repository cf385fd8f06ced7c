"""Options that several commands take."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from hivenode.cli.project import current_project
from hivenode.cli.terminal import hint, is_interactive
from hivenode.crdt.errors import HivenodeError
from hivenode.node import limits
from hivenode.node.repository import git
from hivenode.node.schema.fields import Channel, Role

IdArgument = Annotated[str, Argument(metavar="ID", help="A memory's id, or the start of it.")]
ProjectOption = Annotated[
    str | None,
    Option(metavar="NAME", help="By default HIVENODE_PROJECT, or the git repository that you are in."),
]
AsOfOption = Annotated[str | None, Option(metavar="TIME", help="As it stood then, such as 2026-03-01T14:30.")]
LimitOption = Annotated[int, Option(metavar="N", help=f"At most this many, up to {limits.RESULTS:,}.")]
OffsetOption = Annotated[int, Option(metavar="N", min=0, help="Skip this many first.")]


FilesOption = Annotated[
    list[str] | None,
    Option("--file", metavar="PATH[:FIRST-LAST]", help="The code that it is about. Repeat it for several."),
]


@dataclass
class CallerOptions:
    """Who is calling."""

    agent: Annotated[
        str | None,
        Option(
            envvar="HIVENODE_AGENT",
            metavar="NAME",
            help="Who you are, by default `cli`. One name, one voice.",
        ),
    ] = None
    session: Annotated[
        str | None,
        Option(envvar="HIVENODE_SESSION", metavar="ID", help="Your session, which `who` then lists."),
    ] = None

    def fields(self) -> dict[str, Any]:
        return {"agent": self.agent, "session": self.session}


@dataclass
class WriteOptions(CallerOptions):
    """Who is writing, and how they know."""

    channel: Annotated[
        Channel | None,
        Option(
            help="How you know: you saw it (sense), did it (act), a person said so (told), or you reasoned "
            "it (introspect, which weighs nothing). At a terminal the default is told."
        ),
    ] = None
    why: Annotated[str | None, Option(metavar="TEXT", help="The reason or the evidence.")] = None
    role: Annotated[Role, Option(envvar="HIVENODE_ROLE", help="They weigh 1, 0.5 and 0.3.")] = "primary"

    def fields(self) -> dict[str, Any]:
        is_a_person = is_interactive() and sys.stdout.isatty()
        return {**vars(self), "channel": self.channel or ("told" if is_a_person else None)}


@dataclass
class DestinationOptions:
    """Which project a write goes into."""

    project: ProjectOption = None
    is_global: Annotated[bool, Option("--global", help="Belong to no project, and be seen in all.")] = False

    def fields(self) -> dict[str, Any]:
        if self.is_global and self.project is not None:
            raise HivenodeError("invalid", "--global and --project contradict each other; give one")
        project = None if self.is_global else current_project(self.project)
        if project is None and not self.is_global and git(Path(), "rev-parse", "--git-dir"):
            hint(
                "This repository has no commit and no remote to be named after, so a new memory is global. "
                "Commit first, or run `git config hivenode.project NAME`."
            )
        return {"project": project, "is_global": self.is_global}


@dataclass
class ReadOptions(CallerOptions):
    """Which projects a read covers."""

    project: ProjectOption = None
    all_projects: Annotated[bool, Option("--all-projects", help="Look in every project.")] = False
    is_global: Annotated[bool, Option("--global", help="Only memories with no project.")] = False

    def fields(self) -> dict[str, Any]:
        project = None if self.all_projects or self.is_global else current_project(self.project)
        return {**super().fields(), "project": project, "is_global": self.is_global}


def span_seconds(text: str) -> int | None:
    """Convert a span such as `90s`, `30m`, `2h` or `7d` to seconds, or give None.

    A bare number is seconds.
    """
    span = re.fullmatch(r"(\d{1,7}) ?([smhd]?)", text.strip().lower())
    return int(span[1]) * {"m": 60, "h": 3_600, "d": 86_400}.get(span[2], 1) if span else None


def required_span(text: str, option: str, most_seconds: int) -> int:
    if not 0 < (seconds := span_seconds(text) or 0) <= most_seconds:
        raise HivenodeError(
            "invalid", f"{option} takes a span such as 30m or 2h, up to {most_seconds // 86_400}d"
        )
    return seconds


QueryArgument = Annotated[list[str] | None, Argument(metavar="[QUERY]", help="Words or a question.")]


def chosen_project(typed: str | None) -> str:
    """A project's name. `.` stands for that of the repository that the command runs in."""
    if project := current_project(None if typed == "." else typed):
        return project
    raise HivenodeError(
        "invalid", "this folder is not a git repository with a commit or a remote; name the project"
    )
