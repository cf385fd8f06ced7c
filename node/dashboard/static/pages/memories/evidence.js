// Who stands for a memory, how that makes its confidence, and what has happened to it.

import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { pager } from "../../shared/paging.js";
import { badge, meta, table } from "../../shared/parts.js";
import { byWhom, named, preview, short, spaced, when } from "../../shared/text.js";

export const STEPS_SHOWN = 20;
const VERBS = new Map(Object.entries({
  claim: "stated", support: "supported", retract: "retracted", recant: "taken back", lease: "claimed", close: "done",
  reopen: "reopened", approve: "approved", reject: "rejected", pin: "pinned", unpin: "unpinned", anchors: "anchored",
  relate: "related to another", outcome: "judged", link: "linked",
}));

/** @param {Hive.Step} step */
export const verbOf = ({ action, replacement }) =>
  (action === "retract" && replacement ? "corrected" : VERBS.get(action) ?? spaced(action));

/** @param {Hive.Evidence[]} voices @param {Record<string, string>} [words] Other words for the stances. */
export function voicesTable(voices, words = {}) {
  const sorted = voices.toSorted((a, b) => a.principal.localeCompare(b.principal) || a.device.localeCompare(b.device));
  return table(["Principal", "Device", "Agent", "Stance", "Channel", "Weight", "When"], sorted.map((voice) => [
    named(voice.principal), named(voice.device_name), [named(voice.agent), voice.role !== "primary" && ` (${voice.role})`],
    [badge(words[voice.stance] ?? voice.stance), voice.restatement && [" ", inOtherWords(voice.restatement)]],
    voice.channel, voice.weight.toFixed(2), when(voice.time),
  ]));
}

/** @param {string} id */
const inOtherWords = (id) => h("a", { href: link("memory", { id }) }, "in other words");

/** @param {Record<string, number>} weights */
const sumOf = (weights) => Object.values(weights).reduce((sum, weight) => sum + weight, 0);

/** @param {Hive.Arithmetic} sums @param {number} confidence As it now is. */
export function arithmetic(sums, confidence) {
  const [inFavour, against] = [sumOf(sums.weight_for), sumOf(sums.weight_against)];
  return h("p.quiet", {},
    `Weight ${inFavour.toFixed(2)} for and ${against.toFixed(2)} against gives ${sums.curve.toFixed(2)}`,
    sums.net > inFavour - against + 0.011 && ", because one device cannot bury another's memory",
    sums.base < sums.curve && `, capped at ${sums.base.toFixed(2)} because one principal gives all the support`,
    ".",
    sums.base > 0 && ` It halves in ${sums.half_life_days} days without support, and is now ${confidence.toFixed(2)}.`);
}

/** A page of a memory's events, newest first. @param {Hive.Timeline} timeline */
export const steps = ({ events, omitted }) => [
  h("ol.steps", {}, events.toReversed().map((event) => h("li", { "data-key": event.entry },
    h("strong", {}, verbOf(event)), " by ", byWhom(event),
    event.why && preview(event.why),
    meta(when(event.time),
      event.replacement && h("a", { href: link("memory", { id: event.replacement }) }, short(event.replacement)))))),
  pager({ shown: events.length, omitted, size: STEPS_SHOWN, field: "history" }),
];
