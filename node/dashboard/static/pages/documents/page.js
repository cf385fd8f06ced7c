// One page of a wiki.

import { call, isRefusal, unlessGone } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { projectOf } from "../../shared/memories.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { badge, meta, panel } from "../../shared/parts.js";
import { named, short } from "../../shared/text.js";
import { linkAt, placeAsked, placeOf, targetAddress, wikiPageOf } from "./addresses.js";
import { onArrival, scrollToHeading } from "./headings.js";
import { newParser, rendered } from "./markdown.js";
import { outline } from "./outline.js";

/** @typedef {import("./addresses.js").Place} Place */

const BACKLINKS_SHOWN = 30;
const KIND_IN_FOLDER = new Map([["entities", "entity"], ["concepts", "concept"], ["summaries", "summary"]]);

/** An entity's page cites memories by the starts of their ids. @param {Hive.WikiPage} page */
function memoryLinks({ beliefs, ruled_out }) {
  const ids = [...beliefs, ...ruled_out].flatMap((belief) => [belief.id, ...belief.conflicts, ...belief.replaced_by]);
  const addresses = new Map(ids.map((id) => [short(id), link("memory", { id })]));
  return (/** @type {string} */ code) => addresses.get(code) ?? null;
}

/** @param {string[]} names @param {Place} place */
function backlinks(names, place) {
  const offset = offsetAsked("linked");
  const shown = names.slice(offset, offset + BACKLINKS_SHOWN);
  const items = shown.map((name) => {
    const [folder = "", slug] = wikiPageOf(name)?.page.split("/") ?? [];
    return h("li", { "data-key": name },
      h("a", { href: targetAddress(name, place) }, named(slug?.replaceAll("-", " ") ?? name)), " ",
      h("span.quiet", {}, KIND_IN_FOLDER.get(folder) ?? "note"));
  });
  return panel("Linked from",
    names.length ? h("ul.doc-list", {}, items) : h("p.quiet", {}, "Nothing links here."),
    pager({ shown: shown.length, omitted: Math.max(names.length - offset - BACKLINKS_SHOWN, 0), size: BACKLINKS_SHOWN, field: "linked" }));
}

/** The page's own heading is its title, which is shown above it. @param {Hive.MarkdownTree | undefined} tree */
function withoutTitle(tree) {
  const first = tree?.blocks[0];
  return tree && typeof first === "object" && first.tag === "h1" ? { ...tree, blocks: tree.blocks.slice(1) } : tree;
}

/** @type {OpenPage} */
export function open({ asked }) {
  const { domain = "", page: name = "index", heading } = asked;
  const place = placeAsked(asked);
  const linkPlace = { project: place.project };
  const parse = newParser();
  const arrived = onArrival(() => heading && scrollToHeading(heading));

  /** A bare name is looked for in the domain first. @param {string} target @param {string | null} [part] */
  function addressOf(target, part) {
    const wiki = wikiPageOf(target) ?? { domain, page: target };
    return linkAt("page", wiki.domain === domain ? place : linkPlace, { ...wiki, heading: part });
  }

  /** A link in a page may name an ordinary note. @param {unknown} error */
  async function leadToNote(error) {
    const isNote = isRefusal(error, "not_found") && (await unlessGone(call("note_read", { name, ...linkPlace })));
    if (!isNote) throw error;
    location.replace(linkAt("note", linkPlace, { name, heading }));
    return null;
  }

  /** @param {Hive.WikiPage} page */
  async function view(page) {
    const [[tree], { domains: [status] }] = await Promise.all([parse([page.text]), call("wiki_status", { domain, ...placeOf(page) })]);
    const doc = rendered(withoutTitle(tree), { addressOf, addressOfCode: memoryLinks(page) });
    const isDerived = !wikiPageOf(page.name);
    // A collective domain's pages are worked out when they are read, and a raw input never changes.
    const isNote = !isDerived && page.kind !== "raw" && status?.mode !== "collective";
    const at = (/** @type {string} */ to, /** @type {string} */ label) =>
      h("a", { href: linkAt(to, placeOf(page), { name: page.name }) }, label);
    arrived();
    return h("div.columns.doc-columns", { "data-key": page.name },
      panel(null,
        h("div.doc-head", {},
          h("div", {}, h("h1", {}, named(page.title)),
            meta(badge(page.kind), ["in ", h("a", { href: linkAt("wiki", placeOf(page), { domain }) }, named(domain))], projectOf(page),
              (isNote || page.kind === "entity") && h("a", { href: link("graph", { name: isNote ? page.name : page.title, project: page.project }) }, "Graph"),
              isNote && at("note-history", "History"))),
          isNote && status?.mode === "open" &&
            h("a.button", { href: linkAt("note", placeOf(page), { name: page.name, edit: 1 }) }, "Edit")),
        doc),
      h("aside", {}, outline(doc), !isDerived && backlinks(page.backlinks, linkPlace)));
  }

  return { title: "Wiki page", load: () => call("wiki_read", { domain, page: name, ...place }).then(view, leadToNote) };
}
