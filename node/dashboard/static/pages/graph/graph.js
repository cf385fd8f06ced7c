// The graph around one memory, note, wiki page, name, tag or file, a page of neighbours at a time.

import { call, unlessGone } from "../../shared/api.js";
import { filledIn, h } from "../../shared/dom.js";
import { chip, chips, projectChoice } from "../../shared/filters.js";
import { link } from "../../shared/links.js";
import { badge, empty, meta } from "../../shared/parts.js";
import { counted, named, number, prose } from "../../shared/text.js";
import { pageOf } from "./addresses.js";
import { onkey } from "./keys.js";
import { list } from "./list.js";
import { isLabel, kindOf, nameOf, plural, unusualState } from "./meanings.js";
import { picture } from "./picture.js";
import { closestTo, placesToStart } from "./start.js";

/** @typedef {Visit["asked"]} Asked */

const NAME_CHARS = 500;

/**
 * The offset of each page that has led here, this one's last. The node chooses them, as it passes over memories that only
 * share a name's words, so the address keeps them for the way back.
 * @param {Asked} asked
 */
const trailOf = ({ pages = "" }) => pages.split(".").map(Number).filter((offset) => Number.isSafeInteger(offset) && offset > 0);

/**
 * Only a name's neighbours are counted by its words, and a single page has been read in full.
 * @param {Hive.NeighbourPage} page @param {Asked} asked
 */
const atMost = ({ centre, next_offset }, asked) =>
  (centre.kind === "entity" && (next_offset != null || asked.pages || asked.kind) ? "at most " : "");

/** @param {Hive.NeighbourPage} page @param {Asked} asked */
function heading(page, asked) {
  const { centre } = page;
  const [own, state] = [pageOf(centre), unusualState(centre)];
  return h("div.graph-heading", { "data-open": own },
    h("div", {},
      h("h1", {}, prose(nameOf(centre))),
      meta(kindOf(centre), state && badge(state), centre.project && named(centre.project),
        `${atMost(page, asked)}${counted(centre.degree, "neighbour")}`)),
    own && h("a.button", { href: own }, isLabel(centre) ? "Search for it" : "Open"));
}

/** What a hub's neighbours are, and a way to see one kind of them. @param {Hive.NeighbourPage} page @param {Asked} asked */
function kinds(page, asked) {
  const counts = Object.entries(page.kinds);
  if (!asked.kind && (counts.length < 2 || (page.next_offset == null && !asked.pages))) return null;
  /** @param {string | undefined} kind @param {string} label @param {number} count */
  const only = (kind, label, count) => chip(link("graph", { ...asked, pages: null, kind }), label, count, kind === asked.kind);
  return chips("Kinds of neighbour",
    only(undefined, "all", page.centre.degree), counts.map(([kind, count]) => only(kind, plural(kind), count)));
}

/** @param {Hive.NeighbourPage} page @param {Asked} asked */
function pages(page, asked) {
  const trail = trailOf(asked);
  if (!trail.length && page.next_offset == null) return null;
  /** @param {string} label @param {number[] | false} to */
  const step = (label, to) =>
    h("a.button", to ? { href: link("graph", { ...asked, pages: to.join(".") }) } : { "aria-disabled": "true" }, label);
  const rest = page.omitted ? `${atMost(page, asked)}${number(page.omitted)} more` : "the last";
  return h("div.pager", { role: "group", "aria-label": "Pages" },
    step("Previous", trail.length > 0 && trail.slice(0, -1)),
    h("span.quiet", {}, `Page ${trail.length + 1}, ${rest}`),
    step("Next", page.next_offset != null && [...trail, page.next_offset]));
}

/** @param {Hive.NeighbourPage} page @param {Asked} asked */
function drawing(page, asked) {
  if (page.neighbours.length) return h("div.graph-columns", {}, picture(page, asked.project), list(page, asked.project));
  return page.centre.degree
    ? empty("No neighbours on this page", "Try another page or another kind.")
    : empty("Nothing is joined to this", "Names, tags, files, [[links]], corrections and relations join things in the graph.");
}

/** @type {OpenPage} */
export function open({ asked }) {
  const name = asked.name?.trim().slice(0, NAME_CHARS);
  const { project } = asked;
  const projects = projectChoice(project);
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    location.hash = link("graph", filledIn(form));
  }
  projects.onchange = () => (location.hash = link("graph", { name, project: projects.value }));
  // An id means nothing to a reader, so the box is left empty for one.
  const typed = name && !/^[0-9a-f]{32}$/.test(name) && name.replace(/^entity:/, "");
  const box = { type: "search", name: "name", value: typed, maxlength: NAME_CHARS, autocomplete: "off" };
  /** @type {HTMLFormElement} */
  const form = h("form.filters", { role: "search", onsubmit },
    h("input", { ...box, placeholder: "A name, note, tag, file or id  ( / )", "aria-label": "What to centre on" }),
    projects, h("button.primary", {}, "Show"));

  async function load() {
    if (!name) return placesToStart(project);
    const page = await unlessGone(call("neighbours", { name, project, kind: asked.kind, offset: trailOf(asked).at(-1) ?? 0 }));
    if (!page) return closestTo(name, project);
    return [heading(page, asked), h("div.graph-ways", {}, kinds(page, asked), pages(page, asked)), drawing(page, asked)];
  }

  return { title: "Graph", fixed: form, load, onkey };
}
