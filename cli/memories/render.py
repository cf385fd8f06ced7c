"""Memories as a person reads them."""

import shlex
from collections.abc import Iterator

from msgspec.structs import astuple, replace

from hivenode.cli.render import local_time, more, number, preview
from hivenode.cli.terminal import Highlighted, counted, table
from hivenode.node.home.layout import FIRST, LOCAL
from hivenode.node.schema.fields import SHORT_ID
from hivenode.node.schema.memories import (
    Anchored,
    ConfidenceArithmetic,
    Evidence,
    Explained,
    Memory,
    Passage,
    Remembered,
    Results,
    SourceCitation,
    Written,
)
from hivenode.node.schema.tools import ToolLink

# By the relation, and by whether someone has said it of this memory and not of the other.
_LINK_TITLES = {
    ("same", True): "In other words:",
    ("same", False): "In other words, as matched (`hivenode relate NEW OLD distinct` undoes that):",
    ("conflicts", True): "It conflicts with:",
    ("conflicts", False): "It may conflict with:",
    ("supports", True): "It supports:",
    ("supports", False): "It is supported by:",
    ("extends", True): "It extends:",
    ("extends", False): "It is extended by:",
}


def _ids(ids: list[str]) -> str:
    return ", ".join(memory[:SHORT_ID] for memory in ids)


def _heading(memory: Memory) -> str:
    confidence = "-" if memory.confidence is None else number(memory.confidence)
    return f"{memory.id[:SHORT_ID]}  {confidence:>5}  {memory.kind if memory.source else memory.state:<12}"


def _opposed(memory: Memory, *, confirmed: bool) -> list[str]:
    return [
        link.id for link in memory.related if link.relation == "conflicts" and link.confirmed == confirmed
    ]


def _citation(source: SourceCitation, time: str) -> list[str]:
    if source.kind == "folder":
        return [f"{source.path}:{source.line}", *([source.heading] if source.heading else [])]
    return [f"{source.agent} on {local_time(time)}", f"session {source.session}", f"message {source.message}"]


def passage_lines(passage: Explained) -> Iterator[str]:
    """Yield the lines that `hivenode show` prints for a passage. Its own are marked."""
    source = passage.source
    assert source is not None
    yield ", ".join(
        [*_citation(source, passage.created), *([f"in {source.folder}"] if source.folder else [])]
    )
    for each in (*passage.before, passage, *passage.after):
        heading = f"  {each.source.heading}" if each.source and each.source.heading else ""
        yield from ("", each.id[:SHORT_ID] + heading)
        yield from (
            f"{'>' if each is passage else ' '} {line.expandtabs(4)}" for line in each.text.split("\n")
        )
    if source.session:
        yield from ("", f"`hivenode conversation show {shlex.quote(source.session)}` gives all of it.")


def _labels(memory: Memory, project: str | None) -> list[str]:
    if memory.source:
        return _citation(memory.source, memory.created)
    conflicts = list(dict.fromkeys([*memory.conflicts, *_opposed(memory, confirmed=True)]))
    suspected = _opposed(memory, confirmed=False)
    same = [link.id for link in memory.related if link.relation == "same"]
    stronger = memory.stronger
    labels = [
        f"note {memory.name}" if memory.name else memory.kind != "fact" and memory.kind,
        memory.project != project and (memory.project or "global"),
        memory.hive != FIRST and ("this device only" if memory.hive == LOCAL else f"hive {memory.hive}"),
        *(f"#{tag}" for tag in memory.tags),
        memory.key and f"key {memory.key}",
        memory.outcome is not None and f"outcome {number(memory.outcome)}",
        memory.valid_from and f"from {local_time(memory.valid_from)}",
        memory.valid_until and f"until {local_time(memory.valid_until)}",
        memory.pinned and "pinned",
        memory.volatile and "volatile",
        memory.stale and "stale",
        memory.replaced_by and f"replaced by {_ids(memory.replaced_by)}",
        conflicts and f"conflicts with {_ids(conflicts)}",
        suspected and f"may conflict with {_ids(suspected)}",
        (conflicts or suspected)
        and f"said {local_time((memory.origin and memory.origin.date) or memory.created)}",
        f"same as {stronger.id[:SHORT_ID]}: {stronger.state} {number(stronger.confidence)}"
        if stronger
        else same and counted(len(same) + 1, "wording"),
        *dict.fromkeys(
            f"code {anchor.status} in {anchor.path}"
            for anchor in memory.anchors
            if anchor.status in ("changed", "gone")
        ),
    ]
    return [label for label in labels if isinstance(label, str)]


def memory_line(memory: Memory, project: str | None) -> str:
    """Describe a memory in one line. Its project is named only if that is not `project`."""
    labels = _labels(memory, project)
    heading, passage = f"{_heading(memory)}  ", memory.passage or Passage(preview(memory.text), [])
    line = Highlighted(heading + passage.text + (f"  [{', '.join(labels)}]" if labels else ""))
    line.marks = [(start + len(heading), end + len(heading)) for start, end in passage.marks]
    return line


def score_lines(memory: Memory) -> Iterator[str]:
    if parts := memory.score:
        terms = " + ".join(
            f"{t.term} {number(t.score)}" + (f" (for {t.meant})" if t.meant else "") for t in parts.terms
        )
        meaning = "" if parts.similarity is None else f"; similarity {number(parts.similarity)}"
        lifted = "; ahead of what it replaces" if parts.lifted else ""
        factors = f"relevance {number(parts.relevance)} x confidence factor {number(parts.confidence_factor)}"
        factors += f" x {number(parts.anchor_factor)} for changed code" if parts.anchor_factor < 1 else ""
        factors += f" x {number(parts.use_factor)} for use" if parts.use_factor > 1 else ""
        yield f"    {number(parts.total)} = {factors}"
        yield f"    words: {terms or 'none'}{meaning}{lifted}"


def written_lines(memory: Written) -> Iterator[str]:
    yield memory_line(memory, None)
    if not memory.in_context:
        yield f"It will not reach agents' context: {memory.not_in_context_because}."
    if memory.anchors:
        yield f"Anchored to {', '.join(map(_place, memory.anchors))}."
    yield from memory.remarks


def _place(anchor: Anchored) -> str:
    return f"{anchor.symbol} in {anchor.path}" if anchor.symbol else anchor.path


def neighbour_lines(memory: Remembered) -> Iterator[str]:
    for other in memory.similar:
        yield memory_line(replace(other, related=[], stronger=None), memory.project)
        author = f"{other.author.agent} on {other.author.device_name}, " if other.author else ""
        settling = f" `{other.command}` {other.advice}." if other.command else ""
        yield f"    By {author}{_age(other.age_days)}.{settling}"


def _age(days: float) -> str:
    hours = int(days * 24)
    return (
        f"{counted(int(days), 'day')} ago"
        if days >= 1
        else f"{counted(hours, 'hour')} ago"
        if hours
        else "in the last hour"
    )


def listing(found: Results, project: str | None) -> list[str]:
    return [memory_line(memory, project) for memory in found.results] + more(found.omitted)


def explanation(memory: Explained) -> Iterator[str]:
    """Yield the lines that `hivenode show` prints."""
    place = memory.project or "global"
    yield f"{_heading(memory)}  {memory.kind}, {place}, since {local_time(memory.created)}"
    yield ""
    yield from (f"  {line.expandtabs(4)}" for line in memory.text.replace("\r\n", "\n").split("\n"))
    yield ""
    details = {
        "id": memory.id,
        "why": memory.why,
        "imported from": memory.origin and ", ".join(filter(None, astuple(memory.origin))),
        "tags": ", ".join(memory.tags),
        "entities": ", ".join(memory.entities),
        "key": memory.key,
        "valid from": memory.valid_from and local_time(memory.valid_from),
        "valid until": memory.valid_until and local_time(memory.valid_until),
        "replaces": _ids(memory.replaces),
        "conflicts with": _ids(memory.conflicts),
        "anchored to": ", ".join(f"{_place(anchor)} ({anchor.status})" for anchor in memory.anchors),
        "informed by": _ids(memory.informed),
        "chosen instead": _ids([memory.instead] if memory.instead else []),
        "outcome": None if memory.outcome is None else number(memory.outcome),
        "importance": memory.importance and number(memory.importance),
        "utility": memory.utility and number(memory.utility),
        "context": ("pinned" if memory.pinned else "yes")
        if memory.in_context
        else f"no: {memory.not_in_context_because}",
    }
    yield from table([(label, value) for label, value in details.items() if value])
    for title, linked in (
        *_linked_by_title(memory).items(),
        (f"Replaced, in this order, up to {memory.head[:SHORT_ID]}:", memory.chain),
        ("Ruled out:", memory.ruled_out),
        ("It informed:", memory.informs),
        ("It hands over:", memory.hands_over),
    ):
        yield from ("", title) if linked else ()
        for other in linked:
            yield memory_line(other, memory.project)
            yield from [f"    why: {preview(other.why)}"] if other.why else ()
    if memory.tool_links:
        yield from ("", "Tools' links:", *table([_link_row(link, memory.id) for link in memory.tool_links]))
    if memory.tool_links_omitted:
        yield f"and {memory.tool_links_omitted:,} more: `hivenode tool links {memory.id[:SHORT_ID]}`"
    if memory.name:
        yield from ("", f"`hivenode note read {shlex.quote(memory.name)}` gives all of it.")
    if memory.evidence:
        yield from ("", *_voices("STANCE", memory.evidence, memory.why, {}))
    if memory.evidence_omitted:
        yield f"and {memory.evidence_omitted:,} lighter voices"
    if memory.outcomes:
        yield from ("", *_voices("OUTCOME", memory.outcomes, None, {"for": "good", "against": "bad"}))
    if memory.arithmetic:
        yield from ("", *table(list(_steps(memory, memory.arithmetic))))


def _link_row(link: ToolLink, own_id: str) -> tuple[str, ...]:
    arrow, other = ("->", link.target) if link.source.id == own_id else ("<-", link.source)
    return f"{arrow} {link.kind}", other.id[:SHORT_ID], other.state, other.text


def _linked_by_title(memory: Explained) -> dict[str, list[Memory]]:
    linked = {other.id: other for other in memory.linked}
    titled: dict[str, list[Memory]] = {}
    for link in memory.related:
        if link.id in linked:
            title = _LINK_TITLES.get(
                (link.relation, link.confirmed and not link.incoming), f"{link.relation}:"
            )
            titled.setdefault(title, []).append(replace(linked[link.id], related=[], stronger=None))
    return titled


def _voices(title: str, voices: list[Evidence], shown_why: str | None, wording: dict[str, str]) -> list[str]:
    rows: list[tuple[str, ...]] = [
        (title, "WEIGHT", "AGENT", "ROLE", "CHANNEL", "DEVICE", "PRINCIPAL", "WHEN", "")
    ]
    for e in voices:
        who = (e.agent, e.role, e.channel, e.device_name, e.principal)
        why = e.why if e.why and e.why != shown_why else ""
        why = why or (f"in other words: {e.restatement[:SHORT_ID]}" if e.restatement else "")
        rows.append((wording.get(e.stance, e.stance), number(e.weight), *who, local_time(e.time), why))
    return table(rows)


def _steps(memory: Explained, sums: ConfidenceArithmetic) -> Iterator[tuple[str, str]]:
    """Yield a (label, working) row for each step of the arithmetic behind a memory's confidence."""
    names = {evidence.device: evidence.device_name for evidence in memory.evidence}
    totals = []
    for label, weights in (("for", sums.weight_for), ("against", sums.weight_against)):
        totals.append(sum(weights.values()))
        parts = " + ".join(
            f"{number(weight)} ({names.get(key, key[:12])})" for key, weight in weights.items()
        )
        yield label, f"{parts} = {number(totals[-1])}" if len(weights) > 1 else parts or "0"
    if sum(evidence.weight > 0 for evidence in memory.evidence) > len(sums.weight_for) + len(
        sums.weight_against
    ):
        share, cap = number(sums.same_device_weight), number(sums.device_cap)
        yield "", f"(a device gives its strongest voice + {share} x the rest, at most {cap})"
    difference = totals[0] - totals[1]
    lifted = f", raised to {number(sums.net)}: one device cannot bury another's memory"
    yield (
        "net",
        f"{number(totals[0])} - {number(totals[1])} = {number(difference)}"
        + lifted * (sums.net > difference + 1e-6),
    )
    capped = f", capped at {number(sums.base)}: all support is from one principal"
    curve = f"{'-' if sums.net < 0 else ''}0.9 x (1 - 0.5^{number(abs(sums.net))}) = {number(sums.curve)}"
    yield "base", curve + capped * (sums.base < sums.curve)
    if sums.base > 0 and memory.confidence is not None:
        decay = f"0.5^({round(sums.age_days, 1):g} days / {sums.half_life_days})"
        yield "decayed", f"{number(sums.base)} x {decay} = {number(memory.confidence)}"
