"""Sharing, showing and listing skills."""

from msgspec.structs import asdict

from hivenode.crdt import limits
from hivenode.crdt.errors import HivenodeError
from hivenode.node.access.moves import Moves
from hivenode.node.access.reader import ScopedReader
from hivenode.node.access.redaction.rules import REDACTED
from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.access.writer import GuardedWriter
from hivenode.node.handlers import handler, read_handler
from hivenode.node.notes.writing import put_note
from hivenode.node.schema.fields import bounded
from hivenode.node.schema.skills import (
    SharedSkill,
    Skill,
    SkillFile,
    SkillList,
    Skills,
    SkillShare,
    SkillShow,
    SkillSummary,
)
from hivenode.node.skills import layout
from hivenode.node.skills.reading import every_skill, skill_in


def _no_such_skill(name: str) -> HivenodeError:
    return HivenodeError("not_found", f"no skill {name!r} is shared here; `hivenode skill list` shows them")


def _cleaned(writer: GuardedWriter, file: SkillFile) -> SkillFile:
    if len(file.text) > limits.NOTE_CHARS:
        raise HivenodeError("too_large", f"{file.path} has over {limits.NOTE_CHARS:,} characters; split it")
    if writer.clean(file.path) != file.path:
        raise HivenodeError("invalid", "a file's name looks like a secret; rename that file")
    text = writer.document(file.text)
    if text.count(REDACTED) > file.text.count(REDACTED):
        writer.remark(
            f"What looks like a secret in {file.path} became {REDACTED}; check that it still works."
        )
    return SkillFile(file.path, text, file.executable)


@handler
async def skill_share(request: SkillShare, hive: ScopedHive) -> SharedSkill:
    name = layout.skill_name(request.name)
    if request.files and (faults := layout.path_faults([file.path for file in request.files])):
        raise HivenodeError("invalid", f"the skill cannot be shared, as {faults[0]}; correct that first")

    def write(writer: GuardedWriter) -> SharedSkill:
        if writer.clean(request.name) != request.name.strip():
            raise HivenodeError("invalid", "the skill's name looks like a secret; choose another")
        project = writer.project(request)
        files = {file.path: _cleaned(writer, file) for file in sorted(request.files, key=lambda f: f.path)}
        version, current = layout.version_of_files(files.values()), skill_in(writer.reader, name, project)
        if not (files or current):
            raise _no_such_skill(name)
        if current and not request.replace and current.version not in (request.base, version):
            raise HivenodeError(
                "conflict",
                f"the hive has a version of {name}, from {current.device_name}, that these files did not "
                f"start from; read it with `hivenode skill show {name}`, take in its changes, and add "
                "`--replace`",
            )
        before = {file.path: file for file in current.files} if current else {}
        # Dropped files go first, because a file that was renamed by letter case keeps its note.
        for path in sorted(before.keys() - files.keys()):
            put_note(writer, layout.note_name(name, path), project, "")
        for path, file in files.items():
            put_note(writer, layout.note_name(name, path), project, file.text)
        put_note(writer, layout.note_name(name), project, layout.listing_of(files.values()))
        changed = sorted(path for path in {*before, *files} if before.get(path) != files.get(path))
        return SharedSkill(
            name=name, project=project, version=version, changed=changed, remarks=writer.remarks()
        )

    return await hive.write(request, write)


@read_handler
def skill_show(reader: ScopedReader, request: SkillShow) -> Skill:
    name = layout.skill_name(request.name)
    found = list(every_skill(reader, reader.projects(request), name))
    if not found:
        raise _no_such_skill(name)
    if request.project and not request.all_projects:
        return found[0]
    if len(found) > 1 and found[-1].project is not None:
        listed = ", ".join(str(skill.project) for skill in found[:10])
        raise HivenodeError(
            "invalid", f"several projects have that skill ({listed}); choose with `--project`"
        )
    return found[-1]


@handler
async def skill_list(request: SkillList, hive: ScopedHive, moves: Moves) -> Skills:
    def read(reader: ScopedReader) -> list[SkillSummary]:
        return [
            SkillSummary(**{field: value for field, value in asdict(skill).items() if field != "files"})
            for skill in every_skill(reader, reader.projects(request))
            if not moves.has_moved(skill.id, skill.project)
        ]

    summaries = await hive.read_in_thread(read)
    listed = summaries[: bounded(request.limit)]
    return Skills(listed, len(summaries) - len(listed))
