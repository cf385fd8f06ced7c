// One handoff, and what it hands over as that stands now.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { hiveOf, memoryRows, projectOf } from "../../shared/memories.js";
import { badge, facts, meta, panel } from "../../shared/parts.js";
import { named, preview, prose, when } from "../../shared/text.js";
import { messageOf, recipientOf, standingOf } from "./rows.js";

const HEADING_CHARS = 160;

/** @param {Hive.ListedHandoff} handoff */
function meaning({ standing, replaced_by: id, to, branch }) {
  if (id) return h("p.notice", {}, "It was replaced by ", h("a", { href: link("handoff", { id }) }, "a later handoff"), ".");
  if (standing === "expired") return h("p.notice", {}, "It is too old for sessions to be given it.");
  return h("p.quiet", {}, "Sessions", to && [" of ", named(to)], branch && [" on the branch ", named(branch)], " start with it.");
}

/** @param {Hive.Memory} task */
const taskRow = ({ id, text, state }) =>
  h("a.row.wide", { href: link("task", { id }), "data-key": id },
    h("div", {}, badge({ closed: "done", active: "not done" }[state] ?? state)), preview(text));

/** @param {Hive.Memory[]} memories */
function handedOver(memories) {
  const { task: tasks, decision: decisions, change: changes } =
    Object.groupBy(memories, ({ kind }) => (kind === "task" || kind === "decision" ? kind : "change"));
  return [
    tasks && panel("Its tasks, as they stand now", h("div.rows", {}, tasks.map(taskRow))),
    decisions && panel("Decisions", memoryRows(decisions)),
    changes && panel("What had changed", memoryRows(changes)),
  ];
}

/** @param {Hive.ListedHandoff} handoff */
function details(handoff) {
  const { agent, device_name: device, session } = handoff.by;
  return panel("Details", facts({
    From: named(agent),
    Device: named(device),
    Session: session && h("a", { href: link("session", { session }) }, named(session)),
    To: recipientOf(handoff),
    Project: projectOf(handoff),
    Branch: handoff.branch ? named(handoff.branch) : "any",
    Hive: hiveOf(handoff),
  }));
}

/** @type {OpenPage} */
export const open = ({ asked: { id = "" } }) => ({
  title: "Handoff",
  async load() {
    // This comes first because it tells a handoff that was forgotten from one that never was.
    const shown = await call("show", { id });
    const { handoffs } = await call("handoff_list", { id: shown.id });
    return handoffs.map((handoff) =>
      h("div.columns", {},
        h("div", {},
          panel(null,
            h(handoff.text.length > HEADING_CHARS ? "h1.long" : "h1", {}, prose(messageOf(handoff))),
            meta(standingOf(handoff), ["left ", when(handoff.by.time)]), meaning(handoff)),
          handedOver(shown.hands_over)),
        h("aside", {}, details(handoff))));
  },
});
