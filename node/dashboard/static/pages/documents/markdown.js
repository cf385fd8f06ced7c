// Turns the node's tree of a Markdown text into elements. It never loads an image, and follows only links to the web.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { currentAddress, link } from "../../shared/links.js";
import { notice } from "../../shared/parts.js";
import { scrollToHeading } from "./headings.js";
import { rememberingLast } from "./remembering.js";

/** @typedef {import("../../shared/dom.js").Child} Child */
/** @typedef {Hive.MarkdownElement} Part */
/**
 * @typedef {object} Links
 * @property {(name: string, heading?: string | null) => string} addressOf Where a `[[link]]` leads.
 * @property {(name: string) => boolean} [isMissing] Whether nothing has that name yet.
 * @property {(code: string) => string | null} [addressOfCode] For code that is the id of something.
 */

const PLAIN_TAGS = new Set("p em strong s hr thead tbody tr dt dd".split(" "));
const ATTACHMENT = /\.(png|jpe?g|gif|svg|webp|pdf|canvas)$/i;
const SIMPLIFIED = "This text has so much markup, or nests so deeply, that part of it is shown as it was written.";

/** Gives a function from texts to their trees, which asks the node only when the texts have changed. */
export const newParser = () => rememberingLast(async (/** @type {string[]} */ texts) => (await call("markdown_parse", { texts })).trees);

/** @param {Hive.MarkdownTree | undefined} tree @param {Links} links */
export const rendered = (tree, links) =>
  h("div.doc", { "data-comparable": true },
    tree?.simplified && notice(SIMPLIFIED), tree?.blocks.map((block) => element(block, links)));

/** @param {Part | string} part @param {Links} links @returns {Child} */
function element(part, links) {
  if (typeof part === "string") return part;
  const children = part.children?.map((child) => element(child, links));
  if (part.checked != null) return task(part.checked, children);
  if (PLAIN_TAGS.has(part.tag)) return h(part.tag, {}, children);
  // The page's own title is its one `h1`.
  if (/^h[1-6]$/.test(part.tag)) return h(`h${Math.min(Number(part.tag[1]) + 1, 6)}.doc-heading`, {}, children);
  switch (part.tag) {
    // An item's mark goes on the side where its own words start.
    case "li":
      return h("li", { dir: "auto" }, children);
    case "ul":
    case "ol":
      return h(part.tag, { start: part.start }, children);
    case "dl":
    case "blockquote":
      return h(part.tag, { dir: "auto" }, children);
    case "table":
      return h("div.doc-table", { dir: "auto", tabindex: 0, role: "group", "aria-label": "Table" }, h("table", {}, children));
    case "th":
    case "td":
      return h(part.tag, { "data-align": part.align }, children);
    case "pre":
      return h("pre", { "data-language": part.language }, h("code", {}, children));
    case "source":
      return h("div.doc-source", {}, children);
    case "code":
      return code(`${part.children?.[0] ?? ""}`, links);
    case "a":
      return part.heading == null ? outward(part, children) : inward(part.heading, children);
    case "image":
      return h("span.doc-embed", { "data-label": "Image, not loaded" }, outward(part, children?.[0] || part.url || part.target));
    case "link":
      return noteLink(part, children, links);
    case "embed":
      return ATTACHMENT.test(part.target ?? "")
        ? h("span.doc-embed", { "data-label": "Attachment, not stored" }, children)
        : h("span.doc-embed", { "data-label": "Embeds" }, noteLink(part, children, links));
  }
  return children;
}

/** @param {boolean} checked @param {Child} children */
const task = (checked, children) =>
  h("li.doc-task", { dir: "auto" }, h("input", { type: "checkbox", checked, disabled: true, "aria-label": checked ? "Done" : "To do" }), children);

/** @param {string} text @param {Links} links */
function code(text, links) {
  const href = links.addressOfCode?.(text);
  return href ? h("a", { href }, h("code", {}, text)) : h("code", {}, text);
}

/** A link to the web opens in a new tab. One to a file leads nowhere here. @param {Part} part @param {Child} label */
const outward = ({ url, target }, label) =>
  url
    ? h("a.doc-outward", { href: url, title: url, target: "_blank", rel: "noopener noreferrer" }, label)
    : h("span.doc-inert", { title: target }, label);

/** A link to a heading of the open page. @param {string} heading @param {Child} label */
function inward(heading, label) {
  const { page, fields } = currentAddress();
  /** @param {MouseEvent} event */
  function onclick(event) {
    event.preventDefault();
    scrollToHeading(heading);
  }
  return h("a", { href: link(page, { ...fields, heading }), onclick }, label);
}

/** @param {Part} part @param {Child} label @param {Links} links */
function noteLink({ target, heading }, label, links) {
  if (!target) return label;
  const href = links.addressOf(target, heading);
  return links.isMissing?.(target) ? h("a.doc-missing", { href, title: "No note has this name yet" }, label) : h("a", { href }, label);
}
