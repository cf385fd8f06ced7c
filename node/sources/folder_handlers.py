"""Answers the `source` operations."""

from os.path import realpath
from pathlib import Path

from hivenode.node.access.scoped_hive import ScopedHive
from hivenode.node.folders.following import FollowedFolder
from hivenode.node.handlers import admin_handler
from hivenode.node.schema.sources import (
    ErasedFromSources,
    FollowedSources,
    LeftOut,
    Progress,
    Source,
    SourceAdd,
    SourceErase,
    SourceList,
    SourceProgress,
    SourceRemove,
)
from hivenode.node.sources.conversation_handlers import archive_state
from hivenode.node.sources.sources import Sources

_LISTED = 100


def _described(folder: FollowedFolder, sources: Sources) -> Source:
    documents = [each for shard in folder.index.shards for each in shard.documents]
    problems = folder.listing.left_out | {each.name: each.problem for each in documents if each.problem}
    collections = {each.name.partition("/")[0] for each in documents if "/" in each.name}
    return Source(
        path=str(folder.path),
        project=folder.project,
        notes=sum(not each.problem for each in documents),
        passages=sum(each.passages for each in documents),
        collections=sorted(collections)[:_LISTED],
        problem=folder.problem,
        problems=[LeftOut(*pair) for pair in sorted(problems.items())[:_LISTED]],
        problems_omitted=max(len(problems) - _LISTED, 0),
        without_vectors=sources.library.embedder.pending(folder.index.shards),
    )


def _all_described(sources: Sources) -> list[Source]:
    return [_described(folder, sources) for folder in sources.folders.followed.values()]


@admin_handler
async def source_add(request: SourceAdd, sources: Sources) -> FollowedSources:
    await sources.scrub()
    folder = await sources.folders.add(
        Path(realpath(request.path)), request.project and request.project.strip()
    )
    added = _described(folder, sources)
    return FollowedSources(
        [added], [] if added.notes else ["It has no Markdown yet. New files are read as they come."]
    )


@admin_handler
async def source_list(request: SourceList, sources: Sources, caller: ScopedHive) -> FollowedSources:
    await sources.is_loaded.wait()
    if caller.scope.is_remote:
        return FollowedSources([folder for folder in _all_described(sources) if folder.project])
    return FollowedSources(_all_described(sources), archive=archive_state(sources))


@admin_handler
async def source_remove(request: SourceRemove, sources: Sources) -> FollowedSources:
    await sources.is_loaded.wait()
    path = Path(request.path)
    await sources.folders.remove(path if path in sources.folders.followed else Path(realpath(path)))
    return FollowedSources(_all_described(sources))


@admin_handler
async def source_progress(request: SourceProgress, sources: Sources) -> Progress:
    for each in sources.imports:
        return Progress("reading transcripts", *each.progress)
    indexing = (index.progress for index in sources.library.indexes if index.progress)
    return next((Progress("indexing", *progress) for progress in indexing), Progress(None))


@admin_handler
async def source_erase(request: SourceErase, sources: Sources) -> ErasedFromSources:
    holding = await sources.count_holding(request.containing)
    if request.yes:
        await sources.erase(request.containing)
    return ErasedFromSources(holding, request.yes)
