// One memory: who stands for it, how its confidence has moved, and what it is linked to.

import { call } from "../../shared/api.js";
import { command, hiveOption } from "../../shared/commands.js";
import { h } from "../../shared/dom.js";
import { addressOf, link } from "../../shared/links.js";
import { confidence, hiveOf, projectOf } from "../../shared/memories.js";
import { offsetAsked } from "../../shared/paging.js";
import { badge, empty, facts, meta, more, notice, panel } from "../../shared/parts.js";
import { named, prose, short, spaced, when } from "../../shared/text.js";
import { codePanel, linkedPanels, replacementsPanel, toolLinksPanel } from "./connections.js";
import { arithmetic, steps, STEPS_SHOWN, voicesTable } from "./evidence.js";
import { correct, retract, writableKind } from "./forms.js";
import { passagePage } from "./passage.js";
import { plot } from "./plot.js";
import { receiptFor } from "./receipt.js";

const LONG_TEXT_CHARS = 300;
const PLOTTED_STEPS = 120;

/** @param {Hive.Explained} memory */
const statement = (memory) => panel(null,
  h("div.lead", {}, confidence(memory), h(memory.text.length > LONG_TEXT_CHARS ? "h1.long" : "h1", {}, prose(memory.text))),
  memory.why && h("p", {}, h("span.quiet", {}, "Because "), prose(memory.why)),
  meta(
    badge(memory.state), memory.pinned && badge("pinned"), memory.stale && badge("stale"), spaced(memory.kind), projectOf(memory),
    hiveOf(memory), ...memory.tags.map((tag) => h("a", { href: link("memories", { tag }) }, named(`#${tag}`))), when(memory.created)),
  !memory.in_context && notice(`agents are not given this: ${memory.not_in_context_because}`),
  memory.head !== memory.id && h("p", {}, "It has been corrected. ",
    h("a", { href: link("memory", { id: memory.head }) }, "Open the latest version"), "."),
  h("div.actions", {},
    writableKind(memory.kind) && [
      h("button", { onclick: () => correct(memory) }, "Correct"),
      h("button", { onclick: () => retract(memory) }, "Retract"),
    ],
    memory.kind === "task" && h("a.button", { href: addressOf(memory) }, "Open the task"),
    h("a.button", { href: link("graph", { name: memory.id }) }, "Show in the graph")));

/** A time in full, since "next month" does not say when a memory starts to hold. @param {string | null} iso */
const dated = (iso) =>
  iso && [new Date(iso).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" }), h("div.quiet", {}, when(iso))];

/** @param {string} entity */
const entityLink = (entity) => h("div", {}, h("a", { href: link("graph", { name: entity }) }, named(entity)));

/** @param {Hive.Explained} memory */
const details = ({ id, hive, key, entities, origin, ...memory }) => panel("Details", facts({
  Id: h("code", {}, short(id)),
  Hive: h("a", { href: link("hives") }, named(hive)),
  Slot: key && h("a", { href: link("memories", { key, state: "all" }) }, named(key)),
  About: entities.length && entities.map(entityLink),
  Written: dated(memory.created),
  "Holds from": dated(memory.valid_from),
  "Holds until": dated(memory.valid_until),
  Volatile: memory.volatile && "It soon goes out of date.",
  Importance: memory.importance && memory.importance.toFixed(2),
  Utility: memory.utility && memory.utility.toFixed(2),
  "Imported from": origin &&
    [origin.source, origin.author, origin.date?.slice(0, 10)].map((part) => part && h("div", {}, named(part))),
}));

/** @param {Hive.Explained} memory */
function ownersCommands({ id, hive, state, pinned }) {
  const verbs = [...(state === "held" ? ["approve", "reject"] : []), pinned ? "unpin" : "pin", "forget", "erase"];
  return panel("For the owner",
    h("p.quiet", {}, "The owner's key stays out of the browser. Run these where that key is."),
    verbs.map((verb) => command(`hivenode owner ${verb} ${short(id)}${hiveOption(hive)}`)));
}

/** A long history is sampled from its first event on. @param {Hive.Explained} memory @param {Hive.Timeline} page */
async function confidencePanel({ id, arithmetic: sums, confidence: now }, page) {
  if (!sums) return null;
  const isWhole = !page.omitted && !offsetAsked("history");
  const { events, omitted } = isWhole ? page : await call("history", { id, limit: PLOTTED_STEPS, spread: true });
  return panel("Confidence over time",
    plot(events, sums.half_life_days, innerWidth < 640 ? 340 : 680),
    omitted > 0 && h("p.quiet", {}, `These are ${events.length} of its ${events.length + omitted} events, from the first to the last.`),
    arithmetic(sums, now ?? 0));
}

/** @param {Hive.Explained} memory */
async function memoryPage(memory) {
  const timeline = await call("history", { id: memory.id, limit: STEPS_SHOWN, offset: offsetAsked("history") });
  const [receipt, linked, overTime] =
    await Promise.all([receiptFor(memory), linkedPanels(memory), confidencePanel(memory, timeline)]);
  return [
    receipt,
    h("div.columns", {},
      h("div", {},
        statement(memory), codePanel(memory), replacementsPanel(timeline), linked, toolLinksPanel(memory), overTime,
        memory.evidence.length && panel("Evidence", voicesTable(memory.evidence), more(memory.evidence_omitted)),
        memory.outcomes.length && panel("Outcomes", voicesTable(memory.outcomes, { for: "good", against: "bad" }))),
      h("aside", {}, details(memory), panel("History", steps(timeline)), ownersCommands(memory))),
  ];
}

/** @type {OpenPage} */
export function open({ asked: { id } }) {
  const address = location.hash;
  async function load() {
    if (!id) return empty("No memory is chosen", h("a", { href: link("memories") }, "Search for one."));
    const memory = await call("show", { id, any_checkout: true });
    if (memory.source) return passagePage(memory, memory.source);
    if (!["note", "proposal", "handoff"].includes(memory.kind)) return memoryPage(memory);
    // These have pages of their own, and a link may know only the id.
    if (location.hash === address) location.replace(addressOf(memory));
    return h("p.loading", {}, "Loading…");
  }
  return { title: "Memory", load };
}
