"""The `who` and `here` commands, which list the sessions at work and describe the caller's own."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.options import CallerOptions, ProjectOption, ReadOptions
from hivenode.cli.project import current_project, worktree_of
from hivenode.cli.render import SESSION_CHARS, age
from hivenode.cli.terminal import table
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.presence import Here, LiveSession, System, Who


def _row(live: LiveSession) -> tuple[str, ...]:
    place = (live.device_name, live.project or "-", _branch(live))
    doing = (age(live.age_seconds), live.mutation or "no", (live.task or "-")[:SHORT_ID], live.intent or "")
    return live.agent, live.session[:SESSION_CHARS], live.work_class or "-", *place, *doing


def _branch(live: LiveSession) -> str:
    """Such as `main +2 -1`, for two commits that are not pushed and one that is not pulled."""
    counts = (("+", live.checkout.unpushed), ("-", live.checkout.behind)) if live.checkout else ()
    return " ".join([live.branch or "-", *(f"{sign}{count}" for sign, count in counts if count)])


def who(run: Invocation, read_options: ReadOptions) -> None:
    """List the sessions at work on all devices, and who is in whose way.

    \b
    Example:
      hivenode who --all-projects
    """
    roster = run.call(Who(**read_options.fields()))
    scope = {"project": f"project {roster.project}", "global": "no project", "all": "all projects"}[
        roster.scope
    ]
    heading = ("AGENT", "SESSION", "CLASS", "DEVICE", "PROJECT", "BRANCH", "AGE", "EDITS", "TASK", "INTENT")
    lines = [f"Sessions in {scope}:", *table([heading, *map(_row, roster.sessions)])]
    collisions = [f"Collision: {collision.message}." for collision in roster.collisions]
    run.reply(
        roster, [*(lines if roster.sessions else [f"No sessions in {scope}."]), *collisions, roster.meaning]
    )


def here(
    run: Invocation,
    caller: CallerOptions,
    intent: Annotated[str | None, Option(metavar="TEXT", help="What you are doing.")] = None,
    worktree: Annotated[
        Path | None, Option(metavar="DIR", file_okay=False, help="By default, the one that you are in.")
    ] = None,
    branch: Annotated[str | None, Option(metavar="NAME", help="By default, the worktree's.")] = None,
    file: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="A file or folder that you work on. Repeat it for several."),
    ] = None,
    mutating: Annotated[
        bool | None, Option("--mutating/--no-mutating", help="You will edit files, or have stopped.")
    ] = None,
    leave: Annotated[bool, Option("--leave", help="Your session has ended.")] = False,
    work_class: Annotated[
        str | None,
        Option(
            "--class",
            envvar="HIVENODE_CLASS",
            metavar="CLASS",
            help="The work that `dispatch` should offer you: planner, code, vision, writer, research, "
            "artist, ops, qa, security, general, a name of your own, or none.",
        ),
    ] = None,
    system: Annotated[System | None, Option(case_sensitive=False, help="By default, this machine's.")] = None,
    project: ProjectOption = None,
) -> None:
    """Say what your session is doing, and learn who is in its way.

    What you leave out stays as it was.

    \b
    Example:
      hivenode here --session s1 --intent "fix the login loop" --file src/auth --mutating
      hivenode here --agent codex --class qa
    """
    top, current_branch = worktree_of(worktree or Path())
    base = Path.cwd() if Path.cwd().is_relative_to(top) else top
    found = run.call(
        Here(
            project=current_project(project, top),
            intent=intent,
            worktree=str(top),
            branch=branch or current_branch,
            files=[str((base / path).resolve()) for path in file] if file else None,
            mutating=mutating,
            leave=leave,
            work_class=work_class,
            system=system,
            **caller.fields(),
        )
    )
    lines = [f"Collision: {each.message}." for each in found.collisions]
    lines += [f"Notice: {each.message}." for each in found.notices]
    lines = lines or ["The session has left." if leave else "Nobody is in your way."]
    run.reply(found, [*lines, *found.offers, *found.remarks])
