"""The `entity` and `project` commands, which list those names and make aliases between them."""

from typing import Annotated

from typer import Argument, Option

from hivenode.cli.invocation import Invocation
from hivenode.cli.memories.render import listing
from hivenode.cli.options import LimitOption, ReadOptions
from hivenode.cli.project import current_project
from hivenode.cli.render import more
from hivenode.cli.terminal import table
from hivenode.crdt.errors import HivenodeError
from hivenode.node.schema.memories import Results
from hivenode.node.schema.names import (
    Aliased,
    EntityAlias,
    EntityList,
    EntityShow,
    NameSummary,
    ProjectAlias,
    ProjectList,
)

RemoveOption = Annotated[bool, Option("--remove", help="Let the name stand alone again.")]


def _rows(title: str, named: list[NameSummary]) -> list[str]:
    rows = [(each.name, f"{each.memories:,}", ", ".join(each.aliases)) for each in named]
    return table([(title, "MEMORIES", "ALIASES"), *rows])


def _require_one(target: str | None, remove: bool) -> None:
    if (target is None) != remove:
        raise HivenodeError("invalid", "give either the name that it stands for, or --remove")


def _report(run: Invocation, done: Aliased) -> None:
    others = ", ".join(done.aliases)
    line = f"{done.name} is also called {others}." if others else f"{done.name} has no other name."
    run.reply(done, [line, *done.remarks])


def entity_list(run: Invocation, read_options: ReadOptions, limit: LimitOption = 100) -> None:
    """List the entities that live memories name.

    \b
    Example:
      hivenode entity list --all-projects
    """
    found = run.call(EntityList(limit=limit, **read_options.fields()))
    lines = (
        _rows("ENTITY", found.entities)
        if found.entities
        else ["None yet; name one with `remember --entity`."]
    )
    run.reply(found, lines + more(found.omitted))


def entity_show(
    run: Invocation,
    name: Annotated[str, Argument(metavar="NAME")],
    read_options: ReadOptions,
    limit: LimitOption = 100,
) -> None:
    """List the memories about an entity, under any of its names.

    \b
    Example:
      hivenode entity show postgres
    """
    read_fields = read_options.fields()
    found = run.call(EntityShow(name=name, limit=limit, **read_fields))
    title = found.name + (f" (also {', '.join(found.aliases)})" if found.aliases else "")
    run.reply(found, [title, *listing(Results(found.results, found.omitted), read_fields["project"])])


def entity_alias(
    run: Invocation,
    alias: Annotated[str, Argument(metavar="ALIAS")],
    name: Annotated[str | None, Argument(metavar="[NAME]", help="The entity's main name.")] = None,
    remove: RemoveOption = False,
) -> None:
    """Give an entity another name, on every device.

    \b
    Example:
      hivenode entity alias pg postgres
    """
    _require_one(name, remove)
    _report(run, run.call(EntityAlias(alias=alias, name=name)))


def project_list(run: Invocation) -> None:
    """List the projects that have memories.

    \b
    Example:
      hivenode project list
    """
    found = run.call(ProjectList())
    everywhere = NameSummary(name="(global)", aliases=[], memories=found.global_memories)
    run.reply(found, _rows("PROJECT", [*found.projects, everywhere]))


def project_alias(
    run: Invocation,
    old: Annotated[str, Argument(metavar="OLD", help="The name that the memories have.")],
    new: Annotated[str | None, Argument(metavar="[NEW]", help="By default, the current project.")] = None,
    remove: RemoveOption = False,
) -> None:
    """Keep a renamed repository's memories: both names become one project, on every device.

    \b
    Example:
      hivenode project alias example.com/team/shop example.com/team/store
    """
    new = new if remove else current_project(new)
    _require_one(new, remove)
    _report(run, run.call(ProjectAlias(alias=old, name=new)))
