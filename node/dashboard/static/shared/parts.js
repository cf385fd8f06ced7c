// Small pieces of layout that several pages use.

import { command } from "./commands.js";
import { h } from "./dom.js";
import { number, sentence, spaced } from "./text.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {"good" | "warn" | "bad" | "info" | "plain"} Tone */

/** @type {[Tone, string][]} */
const TONES = [
  ["good", "corroborated accepted pass done connected"],
  ["warn", "contested held conflicted inconclusive claimed stale waiting upcoming pinned may_conflict"],
  ["bad", "refuted rejected rolled_back fail revoked against"],
  ["info", "asserted active open for"],
];

/** @param {string} word @param {Tone} [tone] By default, the tone that the word has everywhere. */
export const badge = (word, tone = TONES.find(([, words]) => words.split(" ").includes(word))?.[0] ?? "plain") =>
  h(`span.badge.${tone}`, {}, spaced(word));

/** @param {string | null} title @param {...Child} content */
export const panel = (title, ...content) => h("section.panel", { "data-key": title }, title && h("h2", {}, title), content);

/** A line of small details. @param {...Child} items */
export const meta = (...items) => h("div.meta", {}, items.map((item) => item && h("span", {}, item)));

/** One of the node's warnings. @param {string} message */
export const notice = (message) => h("p.notice", {}, sentence(message));

/** For a short list inside a page. A page's main list has a `pager` instead. @param {number} omitted */
export const more = (omitted) => omitted > 0 && h("p.quiet", {}, `${number(omitted)} more ${omitted === 1 ? "is" : "are"} not shown.`);

/** @param {string} title @param {Child} advice @param {string} [example] A command. */
export const empty = (title, advice, example) =>
  h("div.empty", {}, h("h2", {}, title), h("p", {}, advice), example && command(example));

/** @param {string[]} headings @param {Child[][]} rows */
export const table = (headings, rows) =>
  h("table", {},
    h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading)))),
    h("tbody", {}, rows.map((row) =>
      h("tr", {}, row.map((cell, at) => h("td", { "data-label": headings[at] }, h("div", {}, cell)))))));

/** Names and their values. Those with no value are left out. @param {Record<string, Child>} pairs */
export const facts = (pairs) =>
  h("dl", {}, Object.entries(pairs).map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]));

/** @param {string} label @param {Child} control */
export const field = (label, control) => h("label", {}, label, control);

/** @param {string} value @param {string} label @param {string} [chosen] */
export const option = (value, label, chosen) => h("option", { value, selected: value === chosen }, label);
