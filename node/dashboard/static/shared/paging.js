// Pages of a long list. The place is the field `offset` of the address, so Back and reloading keep it.

import { h } from "./dom.js";
import { currentAddress, link } from "./links.js";
import { number } from "./text.js";

/** How many items come before this page. */
export function offsetAsked(field = "offset") {
  const offset = Number(currentAddress().fields[field]);
  return Number.isSafeInteger(offset) && offset > 0 ? offset : 0;
}

/**
 * Links to the pages before and after this one. It is nothing if the list fits one page.
 * @param {object} list
 * @param {number} list.shown The items on this page, which may be fewer than `size` if they are long.
 * @param {number} list.omitted The items after them.
 * @param {number} list.size
 * @param {boolean} [list.isExact] False if `omitted` is only an upper bound.
 * @param {string} [list.field] For a page with several lists.
 */
export function pager({ shown, omitted, size, isExact = true, field = "offset" }) {
  const offset = offsetAsked(field);
  if (!offset && !omitted) return null;
  const { page, fields } = currentAddress();
  /** @param {string} label @param {number | false} to */
  const step = (label, to) =>
    h("a.button", to === false ? { "aria-disabled": "true" } : { href: link(page, { ...fields, [field]: to }) }, label);
  const total = `${isExact || !omitted ? "" : "at most "}${number(offset + shown + omitted)}`;
  return h("div.pager", { role: "group", "aria-label": "Pages" },
    step("Previous", offset > 0 && (shown ? Math.max(offset - size, 0) : 0)),
    h("span.quiet", {}, shown ? `${number(offset + 1)} to ${number(offset + shown)} of ${total}` : "The list ends before here."),
    step("Next", omitted > 0 && shown > 0 && offset + shown));
}
