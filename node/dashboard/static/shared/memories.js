// A memory as a row of a list.

import { h, svg } from "./dom.js";
import { addressOf } from "./links.js";
import { badge, meta } from "./parts.js";
import { named, preview, spaced, when } from "./text.js";

const TAGS_SHOWN = 4;

/** @param {Hive.Memory} memory */
export function confidence(memory) {
  if (memory.confidence == null) return h("div.score.kind", {}, spaced(memory.kind));
  const filled = svg("rect", { width: `${Math.round(Math.max(memory.confidence, 0) * 100)}%`, height: "100%" });
  return h("div.score", { title: "Confidence" }, memory.confidence.toFixed(2), svg("svg", { "aria-hidden": "true" }, filled));
}

/** @param {{project: string | null}} item */
export const projectOf = ({ project }) => (project ? named(project) : "global");

/** The first hive is not named, so nothing changes for someone who has only that. @param {{hive: string}} item */
export const hiveOf = ({ hive }) => hive !== "first" && (hive === "local" ? "this device only" : ["hive ", named(hive)]);

/** @param {Hive.Memory} memory */
export const memoryRow = (memory) =>
  h("a.row", { href: addressOf(memory), "data-key": memory.id },
    confidence(memory),
    h("div", {},
      preview(memory.name ? `${memory.name}: ${memory.text}` : memory.text),
      meta(
        badge(memory.state), memory.pinned && badge("pinned"), memory.stale && badge("stale"),
        memory.related.some((other) => other.relation === "conflicts") && badge("may_conflict"),
        memory.confidence != null && spaced(memory.kind), projectOf(memory), hiveOf(memory),
        ...memory.tags.slice(0, TAGS_SHOWN).map((tag) => named(`#${tag}`)), when(memory.created))));

/** @param {Hive.Memory[]} memories */
export const memoryRows = (memories) => h("div.rows", {}, memories.map(memoryRow));
