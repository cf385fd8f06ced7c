// What waits for a person.

import { call } from "../../shared/api.js";
import { command } from "../../shared/commands.js";
import { h } from "../../shared/dom.js";
import { memoryRows } from "../../shared/memories.js";
import { empty, more, panel } from "../../shared/parts.js";
import { short } from "../../shared/text.js";

/** @type {Record<string, string>} */
const REASONS = {
  correction: "A correction that another voice disputes",
  no_reason: "A decision with no reason",
  vague: "A decision or a task that says nothing",
  reversal: "It reverses a decision without replacing it",
  resembles_forgotten: "It resembles something that was forgotten",
  capsule: "From outside the hive, in a capsule",
};

/** @type {OpenPage} */
export const open = () => ({
  title: "Inbox",
  async load() {
    const queue = await call("review", { limit: 50 });
    if (!queue.items.length) return empty("Nothing waits for review", "Disputed corrections and held writes will appear here, for the owner to approve or reject.");
    return [
      queue.items.map((item) => panel(REASONS[item.reason] ?? item.reason,
        memoryRows([item.memory]),
        item.against.length && [h("p.quiet", {}, "It would replace"), memoryRows(item.against)],
        h("div.pair", {}, ["approve", "reject"].map((verb) => command(`hivenode owner ${verb} ${short(item.id)}`))))),
      more(queue.omitted),
    ];
  },
});
