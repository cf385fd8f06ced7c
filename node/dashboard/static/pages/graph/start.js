// Places from which to start a graph. Neither reads the whole hive.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { chip, chips } from "../../shared/filters.js";
import { link } from "../../shared/links.js";
import { empty, meta, panel } from "../../shared/parts.js";
import { counted, named, preview, spaced } from "../../shared/text.js";
import { graphAround } from "./addresses.js";
import { isLabel, kindOf, nameOf } from "./meanings.js";

const RECENT = 200;
const [LABELS, ROWS] = [30, 8];

/** @param {string} href @param {string} text @param {...import("../../shared/dom.js").Child} details */
const row = (href, text, ...details) => h("a.row.single", { href, "data-key": href }, h("div", {}, preview(text), meta(...details)));

/** What is best connected among the newest memories. @param {string} [project] */
export async function placesToStart(project) {
  const { nodes } = await call("graph", { recent: RECENT, limit: RECENT, project });
  if (!nodes.length) {
    const advice = "The graph joins memories and notes by their names, tags, files, links and corrections. Save a few first.";
    return empty("Nothing to draw yet", advice, 'hivenode remember "Invoices go through Stripe" --tag billing');
  }
  const ranked = nodes.toSorted((one, other) => other.degree - one.degree);
  const labels = ranked.filter(isLabel).slice(0, LABELS);
  const written = ranked.filter((node) => !isLabel(node)).slice(0, ROWS);
  return [
    h("p.quiet", {}, `Type a name, or start from one of these. They are the best connected among the newest ${RECENT} memories and notes.`),
    labels.length > 0 && panel("Names, tags and files", chips("Places to start", labels.map((node) =>
      chip(graphAround(node, project), named(node.kind === "tag" ? `#${node.name}` : node.name), node.degree)))),
    h("div.rows", {}, written.map((node) =>
      row(graphAround(node, project), nameOf(node), kindOf(node), counted(node.degree, "link"), node.project && named(node.project)))),
  ];
}

/** What a search finds, when nothing has the name that was typed. @param {string} name @param {string} [project] */
export async function closestTo(name, project) {
  const isId = /^[0-9a-f]{32}$/.test(name);
  const query = name.replace(/^(entity|tag|file|note):/, "");
  const results = isId ? [] : (await call("search", { query, project, limit: ROWS, scope: "memory" })).results;
  if (!results.length) {
    const back = h("a", { href: link("graph", { project }) }, "see where to start");
    return isId
      ? empty("This is not here", ["It was removed, or is in another project. You can ", back, "."])
      : empty("Nothing has that name", ["Try another spelling or another project, or ", back, "."]);
  }
  return [
    h("p.quiet", {}, "Nothing has that name. These come closest, and each has a graph of its own."),
    h("div.rows", {}, results.map((memory) =>
      row(link("graph", { name: memory.id, project }), memory.name ?? memory.text,
        spaced(memory.kind), memory.project && named(memory.project)))),
  ];
}
