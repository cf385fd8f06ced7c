// One memory: who stands for it, how its confidence has moved, and what it is linked to.

import { call, unlessGone } from "../../shared/api.js";
import { command } from "../../shared/commands.js";
import { h } from "../../shared/dom.js";
import { confidence, hiveOf, memoryRow, memoryRows } from "../../shared/memories.js";
import { badge, facts, meta, more, panel, table } from "../../shared/parts.js";
import { preview, prose, short, spaced, when } from "../../shared/text.js";
import { correct, retract } from "./forms.js";
import { plot } from "./plot.js";

const CORRECTABLE = ["fact", "preference", "decision", "dead_end", "idea", "instruction", "artifact"];
const LINKS = 12;
/** @type {Record<string, string>} */
const VERBS = {
  claim: "stated", support: "supported", retract: "retracted", recant: "taken back", lease: "claimed", close: "done",
  reopen: "reopened", approve: "approved", reject: "rejected", pin: "pinned", unpin: "unpinned", anchors: "anchored",
};

/** @param {Hive.Evidence[]} voices @param {Record<string, string>} words */
function evidence(voices, words = {}) {
  const sorted = [...voices].sort((a, b) => a.principal.localeCompare(b.principal) || a.device.localeCompare(b.device));
  return table(["Principal", "Device", "Agent", "Stance", "Channel", "Weight", "When"], sorted.map((voice) => [
    voice.principal, voice.device_name, [voice.agent, voice.role !== "primary" && ` (${voice.role})`],
    badge(words[voice.stance] ?? voice.stance), voice.channel, voice.weight.toFixed(2), when(voice.time),
  ]));
}

/** @param {Hive.Arithmetic} sums @param {number} now */
function arithmetic(sums, now) {
  const total = (/** @type {Record<string, number>} */ weights) => Object.values(weights).reduce((sum, weight) => sum + weight, 0).toFixed(2);
  const capped = sums.base < sums.curve ? `, capped at ${sums.base.toFixed(2)} because one principal gives all the support` : "";
  const difference = Number(total(sums.weight_for)) - Number(total(sums.weight_against));
  const lifted = sums.net > difference + 0.011 ? ", because one device cannot bury another's memory" : "";
  const decay = sums.base > 0 ? ` It halves in ${sums.half_life_days} days without support, and is now ${now.toFixed(2)}.` : "";
  return h("p.quiet", {}, `Weight ${total(sums.weight_for)} for and ${total(sums.weight_against)} against gives ${sums.curve.toFixed(2)}${lifted}${capped}.${decay}`);
}

/** @param {Hive.Timeline} timeline */
function chain(timeline) {
  if (!timeline.earlier.length && !timeline.later.length) return null;
  const own = memoryRow(timeline.memory);
  own.setAttribute("aria-current", "true");
  const rows = [[...timeline.later].reverse().map(memoryRow), own, timeline.earlier.map(memoryRow)];
  return panel("Replacements, newest first", h("div.rows", {}, rows));
}

/** @param {Hive.Timeline} timeline */
const steps = (timeline) => [
  h("ol.steps", {}, [...timeline.events].reverse().slice(0, 20).map((event) => h("li", {},
    h("strong", {}, VERBS[event.action] ?? event.action), ` by ${event.agent ? `${event.agent} on ${event.device_name}` : "the owner"}`,
    event.why && preview(event.why), meta(when(event.time))))),
  more(timeline.omitted + Math.max(timeline.events.length - 20, 0)),
];

/** @param {string[]} ids */
async function linked(ids) {
  const replies = await Promise.all(ids.slice(0, LINKS).map((id) => unlessGone(call("show", { id }))));
  return replies.filter((reply) => reply !== null);
}

/** @type {OpenPage} */
export function open({ asked: { id = "" } }) {
  async function load() {
    const [shown, timeline] = await Promise.all([call("show", { id }), call("history", { id })]);
    const [informed = [], instead = [], conflicts = []] = await Promise.all([shown.informed, shown.instead ? [shown.instead] : [], shown.conflicts].map(linked));
    const tasks = shown.kind === "task" && (await call("task_list", { project: shown.project, limit: -1 })).tasks;
    const holder = tasks && tasks.find((task) => task.id === shown.id)?.holder;
    const status = tasks && new Map([["active", holder ? "claimed" : "open"], ["closed", "done"]]).get(shown.state);
    /** @param {string} relation @param {(link: Hive.Related) => unknown} fits */
    const related = (relation, fits = () => true) => shown.linked.filter((other) =>
      shown.related.some((link) => link.id === other.id && link.relation === relation && fits(link)));
    const links = {
      "It hands over": shown.hands_over,
      "In other words": related("same"), "Conflicts with": [...conflicts, ...related("conflicts", (link) => link.confirmed && !shown.conflicts.includes(link.id))],
      "May conflict with": related("conflicts", (link) => !link.confirmed),
      "It supports": related("supports", (link) => !link.incoming), "Supported by": related("supports", (link) => link.incoming),
      "It extends": related("extends", (link) => !link.incoming), "Extended by": related("extends", (link) => link.incoming),
      "Drew on": informed, "Chosen instead": instead, "It informed": shown.informs,
      "Dead ends": shown.ruled_out.filter((other) => other.kind === "dead_end"),
    };
    const owner = (/** @type {string} */ verb) => command(`hivenode owner ${verb} ${short(shown.id)}`);
    return h("div.columns", {},
      h("div", {},
        panel(null,
          h("div.lead", {}, confidence(shown), h(shown.text.length > 300 ? "h1.long" : "h1", {}, prose(shown.text))),
          shown.why && h("p", {}, h("span.quiet", {}, "Because "), prose(shown.why)),
          meta(badge(status || shown.state), holder && [[`${holder.agent} on ${holder.device_name}; the lease ends `, when(holder.until)]], shown.pinned && badge("pinned"), spaced(shown.kind), shown.project ?? "global", hiveOf(shown), ...shown.tags.map((tag) => `#${tag}`), when(shown.created)),
          !shown.in_context && h("p.notice", {}, `Agents are not given this: ${shown.not_in_context_because}.`),
          h("div.actions", {},
            CORRECTABLE.includes(shown.kind) && h("button", { onclick: () => correct(shown) }, "Correct"),
            shown.evidence.length && h("button", { onclick: () => retract(shown) }, "Retract"))),
        shown.arithmetic && panel("Confidence over time", plot(timeline.events, shown.arithmetic.half_life_days, innerWidth < 640 ? 340 : 680), arithmetic(shown.arithmetic, shown.confidence ?? 0)),
        shown.evidence.length && panel("Evidence", evidence(shown.evidence), more(shown.evidence_omitted)),
        shown.outcomes.length && panel("Outcomes", evidence(shown.outcomes, { for: "good", against: "bad" })),
        chain(timeline),
        Object.entries(links).map(([title, memories]) => memories.length && panel(title, memoryRows(memories)))),
      h("aside", {},
        panel("Details", facts({
          Id: h("code", {}, short(shown.id)), Key: shown.key, About: shown.entities.join(", "),
          "Anchored to": shown.anchors.map(({ path, symbol }) => (symbol ? `${symbol} in ${path}` : path)).join(", "),
          "Valid from": shown.valid_from && when(shown.valid_from), "Valid until": shown.valid_until && when(shown.valid_until),
          "Imported from": shown.origin && [shown.origin.source, shown.origin.author, shown.origin.date?.slice(0, 10)].filter(Boolean).join(", "),
        })),
        timeline.events.length && panel("History", steps(timeline)),
        panel("For the owner", h("p.quiet", {}, "The owner's key stays out of the browser. Run these in a terminal."),
          shown.state === "held" && owner("approve"), owner(shown.pinned ? "unpin" : "pin"), owner("forget"), owner("erase"))));
  }
  return { title: "Memory", load };
}
