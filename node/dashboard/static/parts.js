// Small pieces that several pages use.

import { h, link, svg, toast } from "./dom.js";

const TONES = {
  good: "corroborated accepted pass done connected",
  warn: "contested held conflicted inconclusive claimed stale waiting upcoming pinned may_conflict",
  bad: "refuted rejected rolled_back fail revoked against",
  info: "asserted active open for",
};
const UNITS = [["year", 31_536_000], ["month", 2_592_000], ["day", 86_400], ["hour", 3_600], ["minute", 60]];
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

export const short = (id) => id.slice(0, 10);
export const spaced = (name) => name.replaceAll("_", " ");
export const counted = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
export const prose = (text) => h("span.prose", { dir: "auto" }, text);
export const preview = (text) => h("div.clamp", {}, prose(text.slice(0, 600).replace(/\s+/g, " ")));
export const panel = (title, ...content) => h("section.panel", {}, title && h("h2", {}, title), content);
export const more = (omitted) => omitted && h("p.quiet", {}, `${omitted.toLocaleString("en")} more are not shown.`);

export function badge(word) {
  const tone = Object.keys(TONES).find((name) => TONES[name].split(" ").includes(word)) ?? "plain";
  return h(`span.badge.${tone}`, {}, spaced(word));
}

export function when(iso) {
  const seconds = (new Date(iso) - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
  const text = unit ? relative.format(Math.round(seconds / size), unit) : "just now";
  return h("time", { datetime: iso, title: new Date(iso).toLocaleString() }, text);
}

export const meta = (...items) => h("div.meta", {}, items.flat().map((item) => item && h("span", {}, item)));

export function command(text) {
  const copy = () => navigator.clipboard.writeText(text).then(() => toast("Copied."), () => toast("Select it to copy."));
  return h("div.command", {}, h("code", {}, text), h("button", { onclick: copy, "aria-label": `Copy ${text}` }, "Copy"));
}

export const empty = (title, advice, example) =>
  h("div.empty", {}, h("h2", {}, title), h("p", {}, advice), example && command(example));

export const table = (headings, rows) =>
  h("table", {},
    h("thead", {}, h("tr", {}, headings.map((heading) => h("th", { scope: "col" }, heading)))),
    h("tbody", {}, rows.map((row) => h("tr", {}, row.map((cell, at) => h("td", { "data-label": headings[at] }, h("div", {}, cell)))))));

export const facts = (pairs) =>
  h("dl", {}, Object.entries(pairs).map(([name, value]) => value && [h("dt", {}, name), h("dd", {}, value)]));

export function confidence(memory) {
  if (memory.confidence == null) return h("div.score.kind", {}, memory.kind);
  const value = memory.confidence.toFixed(2);
  return h("div.score", { title: "Confidence" }, value, svg("svg", { "aria-hidden": "true" }, svg("rect", { width: `${Math.max(value, 0) * 100}%`, height: "100%" })));
}

// The first hive is not named, so nothing changes for someone who has only that.
export const hiveOf = ({ hive }) => hive !== "first" && (hive === "local" ? "this device only" : `hive ${hive}`);

export function addressOf({ kind, id, name, project }) {
  if (kind === "note") return link("note", { name, project });
  return link(kind === "proposal" ? "proposal" : "memory", { id });
}

export function memoryRow(memory) {
  const text = memory.name ? `${memory.name}: ${memory.text}` : memory.text;
  return h("a.row", { href: addressOf(memory) },
    confidence(memory),
    h("div", {},
      preview(text),
      meta(
        badge(memory.state), memory.pinned && badge("pinned"), memory.stale && badge("stale"),
        memory.related?.some((link) => link.relation === "conflicts") && badge("may_conflict"),
        memory.confidence != null && spaced(memory.kind), memory.project ?? "global", hiveOf(memory),
        memory.tags.slice(0, 4).map((tag) => `#${tag}`), when(memory.created))));
}

export const memoryRows = (memories) => h("div.rows", {}, memories.map(memoryRow));
