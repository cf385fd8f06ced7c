// A long document's headings, as a table of contents.

import { h } from "../../shared/dom.js";
import { more, panel } from "../../shared/parts.js";
import { goTo } from "./headings.js";

const [LEAST_HEADINGS, MOST_HEADINGS, HEADING_CHARS] = [4, 30, 80];

/** @param {HTMLElement} doc As `rendered` made it. */
export function outline(doc) {
  const headings = [...doc.querySelectorAll(".doc-heading")]
    .map((heading, at) => ({ at, tag: heading.localName, text: (heading.textContent ?? "").slice(0, HEADING_CHARS) }))
    .filter(({ tag, text }) => tag <= "h4" && text);
  if (headings.length < LEAST_HEADINGS) return null;
  const entries = headings.slice(0, MOST_HEADINGS).map(({ at, tag, text }) =>
    h("li", { "data-level": tag },
      h("button", { dir: "auto", onclick: () => goTo(document.querySelectorAll(".doc-heading")[at]) }, text)));
  return panel("Contents", h("ul.doc-list.doc-outline", {}, entries), more(headings.length - MOST_HEADINGS));
}
