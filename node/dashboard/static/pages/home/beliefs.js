// How well the hive's memories are supported, as one bar.

import { call } from "../../shared/api.js";
import { h, svg } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { panel } from "../../shared/parts.js";
import { number } from "../../shared/text.js";

const STATES = /** @type {const} */ ([
  ["corroborated", "good", "backed by two or more devices"],
  ["asserted", "info", "backed by one device"],
  ["contested", "warn", "with evidence against it"],
  ["ungrounded", "plain", "with no evidence for it"],
]);
// A state with a few memories among many thousands must still be seen.
const LEAST_PERCENT = 1;

export const countByState = () => Promise.all(STATES.map(async ([state]) => (await call("search", { state, limit: 0 })).omitted));

/** @param {number[]} counts */
function bar(counts) {
  const total = counts.reduce((sum, count) => sum + count);
  const shares = counts.map((count) => (count ? Math.max((100 * count) / total, LEAST_PERCENT) : 0));
  const startOf = (/** @type {number} */ at) => shares.slice(0, at).reduce((sum, share) => sum + share, 0);
  return svg("svg", { class: "home-bar", viewBox: `0 0 ${startOf(shares.length)} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
    STATES.map(([, tone], at) => svg("rect", { class: tone, x: startOf(at), width: shares[at], height: 1 })));
}

/** @param {number[]} counts What `countByState` gave. */
export const beliefsPanel = (counts) =>
  counts.some(Boolean) && panel("How well its facts are supported",
    bar(counts),
    h("ul.home-counts", {}, STATES.map(([state, tone, meaning], at) =>
      h("li", { "data-key": state },
        h("a", { href: link("memories", { state }) },
          h("span", {}, h(`span.home-dot.${tone}`), state, h("small.quiet", {}, meaning)), h("strong", {}, number(counts[at] ?? 0)))))));
