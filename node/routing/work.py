"""Routes the reads of tasks and handoffs that must count and order across hives."""

from msgspec.structs import replace

from hivenode.node.access.reader import ScopedReader
from hivenode.node.clock import now_ms
from hivenode.node.handoffs.listing import handoffs_of
from hivenode.node.memories.presenter import MemoryPresenter
from hivenode.node.routing import reads
from hivenode.node.routing.call import Call
from hivenode.node.schema.handoffs import HandoffList, Handoffs
from hivenode.node.schema.lanes import Lanes, ShownTask, TaskLanes, TaskShow
from hivenode.node.schema.memories import Explained, Memory, Show
from hivenode.node.tasks.lanes import TaskSource, lanes_of


async def lanes(call: Call, request: TaskLanes) -> Lanes:
    targets = call.reading_whole(request)
    if request.parent:
        parent = call.reach.current_id(request.parent)
        request, targets = replace(request, parent=parent), [call.reach.holding(parent)]
    sources = [TaskSource(each.hive.scoped(each.scope), call.moves(each)) for each in targets]
    return await lanes_of(request, sources)


async def task(call: Call, request: TaskShow) -> ShownTask:
    """The id that a task had before its project moved leads to its copy, as it does in a write."""
    shown: ShownTask = await reads.about_memory(call, replace(request, id=call.reach.current_id(request.id)))
    return shown


async def handoffs(call: Call, request: HandoffList) -> Handoffs:
    return await handoffs_of(request, [each.hive.scoped(each.scope) for each in call.reading_whole(request)])


async def show(call: Call, request: Show) -> Explained:
    """A handoff stays behind when its project moves, and from then on hands over the copies."""
    shown: Explained = await reads.about_memory(call, request)
    if call.hives.further and not request.as_of:
        shown.hands_over = [now for each in shown.hands_over for now in await _as_it_stands(call, each)]
    return shown


async def _as_it_stands(call: Call, memory: Memory) -> list[Memory]:
    """The memory or its copy, or nothing if the caller cannot see the copy."""
    if (copy := call.reach.current_id(memory.id)) == memory.id:
        return [memory]

    def read(reader: ScopedReader) -> list[Memory]:
        return MemoryPresenter(reader, now_ms()).memories(reader.each([bytes.fromhex(copy)]))

    target = call.reach.holding(copy)
    return await target.hive.scoped(target.scope).read_in_thread(read)
