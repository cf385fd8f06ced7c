// What a memory is linked to: other memories, its code, and whatever tools have joined it to.

import { call, unlessGone } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { memoryRow, memoryRows } from "../../shared/memories.js";
import { badge, meta, more, panel } from "../../shared/parts.js";
import { named, preview, spaced, when } from "../../shared/text.js";
import { vouch, writableKind } from "./forms.js";

// `show` gives most linked memories whole. This many of the rest are read, and the graph has them all.
const MOST_READ = 24;
/** @type {Record<string, [string, import("../../shared/parts.js").Tone]>} */
const CODE_STATUSES = { fresh: ["unchanged", "good"], changed: ["changed", "warn"], gone: ["gone", "bad"] };

/** The ids of the linked memories, by the title of their panel. @param {Hive.Explained} memory */
function linkedIds(memory) {
  /** @param {string} relation @param {(link: Hive.Related) => unknown} fits */
  const related = (relation, fits = () => true) =>
    memory.related.filter((each) => each.relation === relation && fits(each)).map((each) => each.id);
  /** @param {Hive.Memory[]} memories */
  const ids = (memories) => memories.map((each) => each.id);
  return {
    "Conflicts with": [...new Set([...memory.conflicts, ...related("conflicts", (each) => each.confirmed)])],
    "May conflict with": related("conflicts", (each) => !each.confirmed),
    "In other words": related("same"),
    "It hands over": ids(memory.hands_over),
    "It supports": related("supports", (each) => !each.incoming),
    "Supported by": related("supports", (each) => each.incoming),
    "It extends": related("extends", (each) => !each.incoming),
    "Extended by": related("extends", (each) => each.incoming),
    "Drew on": memory.informed,
    "Chosen instead": memory.instead ? [memory.instead] : [],
    "It informed": ids(memory.informs),
    "Dead ends": ids(memory.ruled_out.filter((each) => each.kind === "dead_end" && each.instead)),
  };
}

/** @param {Hive.Explained} memory */
export async function linkedPanels(memory) {
  const groups = Object.entries(linkedIds(memory)).filter(([, ids]) => ids.length);
  const given = [...memory.linked, ...memory.hands_over, ...memory.informs, ...memory.ruled_out];
  const known = new Map(given.map((each) => [each.id, each]));
  const missing = groups.flatMap(([, ids]) => ids).filter((id) => !known.has(id));
  for (const read of await Promise.all(missing.slice(0, MOST_READ).map((id) => unlessGone(call("show", { id }))))) {
    if (read) known.set(read.id, read);
  }
  return groups.map(([title, ids]) => {
    const memories = ids.flatMap((id) => known.get(id) ?? []);
    return panel(title,
      memoryRows(memories),
      more(ids.length - memories.length),
      /conflict/i.test(title) &&
        h("p.quiet", {}, "Correct the wrong one, or ", h("a", { href: link("inbox") }, "settle it in the inbox"), "."));
  });
}

/** @param {Hive.Timeline} timeline */
export function replacementsPanel({ memory, earlier, later }) {
  if (!earlier.length && !later.length) return null;
  const own = memoryRow(memory);
  own.setAttribute("aria-current", "true");
  return panel("Replacements, newest first", h("div.rows", {}, later.toReversed().map(memoryRow), own, earlier.map(memoryRow)));
}

/** @param {Hive.Anchored} anchor */
function anchorLine({ path, symbol, status }) {
  const [word, tone] = CODE_STATUSES[status] ?? ["not checked", "plain"];
  return h("li.memory-heading", {},
    h("a", { href: link("memories", { file: path }), title: "The memories about this file" },
      h("code", {}, named(path), symbol && [" › ", named(symbol)])),
    badge(word, tone));
}

/** @param {Hive.Explained} memory */
export function codePanel(memory) {
  if (!memory.anchors.length) return null;
  const isOutOfDate = memory.anchors.some(({ status }) => status === "changed" || status === "gone");
  const canVouch = isOutOfDate && memory.in_context && !memory.replaced_by.length && writableKind(memory.kind);
  return panel("Its code",
    h("ul.memory-list", {}, memory.anchors.map(anchorLine)),
    h("p.quiet", {}, memory.checked_in
      ? ["Checked in ", h("code", {}, named(memory.checked_in)), ".", isOutOfDate && " If the memory no longer holds, correct it."]
      : "Code is checked only on the node's own machine, in a checkout where you or an agent have used hivenode."),
    canVouch && h("button", { onclick: () => vouch(memory) }, "It still holds"));
}

/** @param {Hive.Explained} memory */
export const toolLinksPanel = ({ id, tool_links: links, tool_links_omitted: omitted }) =>
  links.length && panel("Tools' links",
    h("div.rows", {}, links.map((each) => {
      const isOutgoing = each.source.id === id;
      const other = isOutgoing ? each.target : each.source;
      return h("a.row.single", { href: link(other.kind === "task" ? "task" : "memory", { id: other.id }), "data-key": each.id },
        h("div", {},
          preview(other.text),
          meta([isOutgoing && "this memory ", h("code", {}, named(each.kind)), !isOutgoing && " this memory"],
            badge(other.state), spaced(other.kind), named(each.device_name), when(each.created))));
    })),
    more(omitted));
