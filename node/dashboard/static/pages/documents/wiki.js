// The wiki's domains, and the pages of one.

import { call } from "../../shared/api.js";
import { filledIn, h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { hiveOf, projectOf } from "../../shared/memories.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { badge, empty, meta, option } from "../../shared/parts.js";
import { counted, named, preview } from "../../shared/text.js";
import { linkAt, placeAsked, placeOf, targetAddress } from "./addresses.js";
import { filters, searchBox } from "./filters.js";

/** @typedef {import("./addresses.js").Place} Place */

const PAGE_SIZE = 50;
const KINDS = { entity: "Entities", concept: "Concepts", summary: "Summaries", raw: "Raw inputs" };
const COMPILE = 'hivenode wiki compile payments --title "Refunds" < refunds.md';

/** @param {Hive.WikiDomain} domain */
const describe = (domain) => [
  domain.mode !== "open" && badge(domain.mode), projectOf(domain), hiveOf(domain),
  counted(domain.entities + domain.concepts + domain.summaries, "page"), counted(domain.sources, "input"),
  domain.built_from.length && ["built from ", named(domain.built_from.join(", "))],
  domain.shared_with.length && ["shared with ", named(domain.shared_with.join(", "))],
];

/** @param {Hive.WikiDomain} domain */
const domainRow = (domain) =>
  h("a.row.single", { href: linkAt("wiki", placeOf(domain), { domain: domain.name }), "data-key": `${domain.name} ${domain.project}` },
    h("div", {}, h("strong", {}, named(domain.name)), meta(...describe(domain))));

/** @param {{name: string, title: string, kind: string}} page @param {string} text @param {Place} place */
const pageRow = ({ name, title, kind }, text, place) =>
  h("a.row", { href: targetAddress(name, place), "data-key": name },
    h("div.score.kind", {}, kind), h("div", {}, h("strong", {}, named(title)), text && h("div.quiet", {}, preview(text))));

async function domainList() {
  const { domains } = await call("wiki_status", {});
  if (!domains.length) {
    return empty("No wiki yet", "An agent or a person compiles documents into a domain, and pages grow on what they mention.", COMPILE);
  }
  const offset = offsetAsked();
  const shown = domains.slice(offset, offset + PAGE_SIZE);
  return [
    h("p.quiet", {}, counted(domains.length, "domain")),
    h("div.rows", {}, shown.map(domainRow)),
    pager({ shown: shown.length, omitted: Math.max(domains.length - offset - PAGE_SIZE, 0), size: PAGE_SIZE }),
  ];
}

/** @param {string} domain @param {Place} place @param {Hive.WikiList["kind"]} kind */
async function pageList(domain, place, kind) {
  const offset = offsetAsked();
  const { pages, omitted } = await call("wiki_list", { domain, ...place, kind, offset, limit: PAGE_SIZE });
  if (!pages.length && !offset) return empty("No pages here", "Compiling a document into the domain makes them.");
  return [
    h("div.rows", {}, pages.map((page) => pageRow(page, page.gist, place))),
    pager({ shown: pages.length, omitted, size: PAGE_SIZE }),
  ];
}

/** @param {string} domain @param {Place} place @param {string} query @param {string} [kind] */
async function hitList(domain, place, query, kind) {
  const { results } = await call("wiki_search", { domain, ...place, query, limit: -1 });
  const [hits, offset] = [results.filter((hit) => !kind || hit.kind === kind), offsetAsked()];
  if (!hits.length) return empty("No page matches", "Try fewer words, or another kind of page.");
  const shown = hits.slice(offset, offset + PAGE_SIZE);
  return [
    h("p.quiet", {}, `The ${hits.length === 1 ? "best match" : `${hits.length} best matches`}`),
    h("div.rows", {}, shown.map((hit) => pageRow(hit, hit.text, place))),
    pager({ shown: shown.length, omitted: Math.max(hits.length - offset - PAGE_SIZE, 0), size: PAGE_SIZE }),
  ];
}

/** @type {OpenPage} */
export function open(visit) {
  const { domain, project, global } = visit.asked;
  if (!domain) return { title: "Wiki", load: domainList };
  const place = placeAsked(visit.asked);
  const form = filters(visit,
    Object.entries({ domain, project, global }).map(([name, value]) => h("input", { type: "hidden", name, value })),
    searchBox("Search this domain", visit.asked.query),
    h("select", { name: "kind", "aria-label": "Kind" },
      option("", "All pages"), Object.entries(KINDS).map(([kind, label]) => option(kind, label, visit.asked.kind))));

  /** @param {string} name */
  async function load(name) {
    const { query, kind } = filledIn(form);
    const [{ domains: [status] }, list] = await Promise.all([
      call("wiki_status", { domain: name, ...place }),
      query ? hitList(name, place, query, kind) : pageList(name, place, /** @type {Hive.WikiList["kind"]} */ (kind)),
    ]);
    const log = h("a", { href: linkAt("page", place, { domain: name, page: "log" }) }, "Log");
    return [
      h("div.doc-title", {}, h("h1", {}, named(name)),
        meta(...(status ? describe(status) : []), log, h("a", { href: link("wiki") }, "All domains"))),
      list,
    ];
  }

  return { title: "Wiki", fixed: form, load: () => load(domain) };
}
