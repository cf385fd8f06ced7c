// The search page.

import { call, isRefusal, Refusal } from "../../shared/api.js";
import { filledIn, h } from "../../shared/dom.js";
import { filterForm, projectNames } from "../../shared/filters.js";
import { link } from "../../shared/links.js";
import { memoryRows } from "../../shared/memories.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { empty, notice } from "../../shared/parts.js";
import { update } from "../../shared/patch.js";
import { counted, named, number, sentence, spaced } from "../../shared/text.js";
import { fitToScope, foldedFilters, furtherFilters, mainFilters, offer, ORDERS, requestFor, suitsSources } from "./filters.js";
import { remember } from "./forms.js";

/** @typedef {import("./filters.js").Fields} Fields */

const PAGE_SIZE = 40;
const PASSAGES_BESIDE = 3;
const ID_START = /^[0-9a-f]{4,32}$/i;

/** The memory whose id a query is, or the node's reason for not giving one. @param {string} [query] */
async function lookUpId(query = "") {
  if (!ID_START.test(query.trim())) return {};
  try {
    return { memory: await call("show", { id: query.trim() }) };
  } catch (error) {
    if (error instanceof Refusal && isRefusal(error, "invalid", "forgotten")) return { problem: error.message };
    if (isRefusal(error, "not_found")) return {};
    throw error;
  }
}

/** The best passages from followed folders and conversations, for a search that is not limited to memories. @param {Fields} fields */
async function passagesBeside(fields) {
  if (!fields.query || !suitsSources(fields)) return [];
  return (await call("search", { ...requestFor(fields), scope: "sources", limit: PASSAGES_BESIDE })).results;
}

/** @param {Hive.Results} found @param {Fields} fields */
function tally({ results, omitted, total }, fields) {
  const reached = offsetAsked() + results.length + omitted;
  const order = ORDERS.get(fields.sort ?? "") ?? (fields.query ? "best match first" : "newest first");
  if (fields.scope === "sources") return total == null ? `The first ${number(reached)} passages` : counted(total, "passage");
  return `${total == null ? "At most " : ""}${counted(total ?? reached, "memory", "memories")}, ${order}`;
}

/** @param {Fields} fields */
function nothingFound(fields) {
  if (!Object.keys(fields).length) {
    const advice = "Press Remember, or connect an agent so that it saves what it learns. Ideas and held writes are under Every state.";
    return empty("No live memories yet", advice, "hivenode setup");
  }
  const canWiden = fields.state !== "all" && fields.scope !== "sources";
  return empty("Nothing matches", [
    "Try fewer words or fewer filters.",
    canWiden && [" You can also ", h("a", { href: link("memories", { ...fields, state: "all" }) }, "look in every state"), "."],
  ]);
}

/** @param {string} remark */
const remarkLine = (remark) => (remark.startsWith("Warning") ? notice(remark) : h("p.quiet", {}, sentence(remark)));

/** @param {Fields} fields */
async function results(fields) {
  const offset = offsetAsked();
  const [found, byId, passages] = await Promise.all([
    call("search", { ...requestFor(fields), offset, limit: PAGE_SIZE }),
    lookUpId(offset ? "" : fields.query),
    offset ? [] : passagesBeside(fields),
  ]);
  const hasAny = found.results.length || byId.memory || passages.length || offset;
  // The pages of passages end before the matches do, and `omitted` counts only to that end.
  const isExact = found.total != null || fields.scope === "sources";
  const toSources = link("memories", { ...fields, scope: "sources" });
  return [
    found.remarks.map(remarkLine),
    byId.memory && h("section", { "data-key": "id" },
      h("p.quiet", {}, "Its id starts with what you typed"), memoryRows([byId.memory])),
    !hasAny && [byId.problem && notice(byId.problem), nothingFound(fields)],
    found.results.length && h("section", { "data-key": "found" },
      h("div.memory-heading", {},
        h("p.quiet", { role: "status" }, tally(found, fields)),
        passages.length && h("a.quiet", { href: toSources }, "Folders and conversations match too")),
      memoryRows(found.results)),
    pager({ shown: found.results.length, omitted: found.omitted, size: PAGE_SIZE, isExact }),
    passages.length && h("section", { "data-key": "passages" },
      h("div.memory-heading", {},
        h("p.quiet", {}, found.results.length ? "From folders and conversations" : "No memory matches, but these passages do"),
        h("a.quiet", { href: toSources }, "All passages")),
      memoryRows(passages)),
  ];
}

/** @type {OpenPage} */
export function open(visit) {
  const { asked } = visit;
  /** @type {string[]} */
  let projects = [];

  /** Only the folded filters need the hives' names, and those seldom change. */
  async function offerHives() {
    if (!folded.open) return;
    const status = await call("status", {}).catch(() => null);
    offer(form, "hive", status?.hives.length ? status.hives.map((hive) => hive.name) : ["first"]);
  }

  const summary = h("summary");
  const folded = h("details.memory-more", { ontoggle: offerHives }, summary, furtherFilters(asked));
  /** @type {HTMLFormElement} */
  const form = filterForm(visit,
    h("div.filters", {},
      mainFilters(asked),
      h("button.primary", { type: "button", onclick: () => remember(filledIn(form).project, projects) }, "Remember")),
    folded);
  form.addEventListener("input", () => fitToScope(form));
  fitToScope(form);

  /** Says which filters are at work while they are out of sight. @param {Fields} fields */
  function summarise(fields) {
    const { query, project, kind, state } = fields;
    const filters = foldedFilters(fields);
    update(summary, "More filters",
      filters.map(([name, value]) => h("span.badge.info", {}, `${spaced(name)}: `, named(value ?? ""))),
      filters.length && h("a", { href: link("memories", { query, project, kind, state }) }, "Clear"));
  }

  async function load() {
    const fields = filledIn(form);
    summarise(fields);
    const finding = results(fields).catch((error) => {
      if (!(error instanceof Refusal && isRefusal(error, "invalid", "too_large", "not_found"))) throw error;
      return empty("A filter cannot be used", sentence(error.message));
    });
    const [content, names] = await Promise.all([finding, projectNames()]);
    projects = names;
    offer(form, "project", projects);
    return content;
  }

  return { title: "Memories", fixed: form, load };
}
