"""The hive's candidates for `find`: notes, wiki pages and shared skills."""

import shlex
from itertools import islice

from hivenode.crdt.notes.view import NoteLookup, NoteView
from hivenode.crdt.views.view import MemoryView
from hivenode.crdt.wiki.names import wiki_name
from hivenode.crdt.wiki.pages import shown_text
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.scope import is_among
from hivenode.node.loadable.describing import READ_CHARS, candidate
from hivenode.node.memories.bookkeeping import is_bookkeeping_name
from hivenode.node.right_of_way import taking_turns
from hivenode.node.schema.loadable import Candidate, Find, Loadable
from hivenode.node.skills.reading import every_skill, main_text
from hivenode.node.text.described import Described

MOST_NOTES, _MOST_SKILLS = 2_000, 500


def _command(*words: str, project: str | None) -> str:
    *verb, name = words
    place = ["--project", project] if project else ["--global"]
    ending = [*place, "--", name] if name.startswith("-") else [name, *place]
    return shlex.join(["hivenode", *verb, *ending])


def _from_note(view: MemoryView) -> Candidate:
    name = NoteView.of(view).detail.name
    page = wiki_name(name)
    words = ("wiki", "read", page.domain, page.path) if page else ("note", "read", name)
    item = Loadable(
        kind="wiki_page" if page else "note",
        title=name,
        load=f"Run `{_command(*words, project=view.project)}`, or use the `{words[0]}` tool.",
        scope=view.project or "global",
    )
    return candidate(item, Described(shown_text(view)[:READ_CHARS]))


def hive_candidates(reader: ScopedReader, request: Find) -> tuple[dict[str, Candidate], list[str]]:
    """The candidates by the ids of their notes, and a sentence for each limit that was met."""
    projects = reader.projects(request)
    named = reader.listings(NoteLookup.NAME)
    views = (
        reader.get(each.memory)
        for each in named
        if is_among(each.project, projects) and not is_bookkeeping_name(each.name)
    )
    shown = (view for view in views if view and view.text.strip())
    notes = list(islice(shown, MOST_NOTES + 1))
    found = {view.id.hex(): _from_note(view) for view in taking_turns(notes[:MOST_NOTES])}
    installed = {each.item.title.casefold() for each in request.offered if each.item.kind == "skill"}
    skills = list(islice(every_skill(reader, projects), _MOST_SKILLS + 1))
    for skill in skills[:_MOST_SKILLS]:
        if not (skill.faults or skill.name in installed):
            item = Loadable(
                kind="shared_skill",
                title=skill.name,
                load="It is shared but not installed, and only a person may install it. Ask the user to run "
                f"`{_command('skill', 'install', skill.name, project=skill.project)}`.",
                scope=skill.project or "global",
            )
            found[skill.id] = candidate(item, Described(main_text(skill.files)[:READ_CHARS]))
    too_many = f"Only {MOST_NOTES:,} of the notes were read; `hivenode search` covers them all."
    too_many_skills = (
        f"Only {_MOST_SKILLS} of the shared skills were read; `hivenode skill list` has them all."
    )
    return found, [too_many] * (len(notes) > MOST_NOTES) + [too_many_skills] * (len(skills) > _MOST_SKILLS)
