// Brings what is on the screen up to date by changing only what differs.
//
// The reader so keeps the focus, the selection, the scroll position, open `details` and what was typed. An element
// that stays is given the new one's handlers, and the new one is thrown away. So a handler reaches its element through
// `event.currentTarget`, never through a variable. An item of a list has a `data-key`, which keeps one item's button
// from turning into another's under the pointer.

import { fill, handlerNames } from "./dom.js";

const LIKENESS_CHARS = 24;

/** @param {Element} region @param {...import("./dom.js").Child} content */
export function update(region, ...content) {
  patchChildren(region, fill(document.createElement("div"), {}, content));
}

/** @param {Node} node */
const keyOf = (node) => (node instanceof Element ? node.getAttribute("data-key") : null);

/** Nodes with the same shape can be patched into each other. @param {Node} node */
const shapeOf = (node) => `${node.nodeName} ${keyOf(node) ?? ""}`;

/** @param {Node} node */
const contentOf = (node) => `${shapeOf(node)} ${node.textContent}`;

/** @param {Node} node */
const openingOf = (node) => `${shapeOf(node)} ${node.textContent?.slice(0, LIKENESS_CHARS)}`;

/** @param {Node} node */
const endingOf = (node) => `${shapeOf(node)} ${node.textContent?.slice(-LIKENESS_CHARS)}`;

/**
 * Pairs each wanted node with the one on the screen that will become it: one with the same text if there is one, or else
 * one that opens or ends the same, and otherwise the next of the same shape.
 * @param {ChildNode[]} shown @param {ChildNode[]} wanted
 */
function paired(shown, wanted) {
  /** @type {Map<ChildNode, ChildNode>} */
  const pairs = new Map();
  const unused = new Set(shown);
  for (const likeness of [contentOf, openingOf, endingOf, shapeOf]) {
    if (!unused.size || pairs.size === wanted.length) break;
    /** @type {Map<string, ChildNode[]>} */
    const alike = Map.groupBy([...unused].reverse(), likeness);
    for (const node of wanted.filter((each) => !pairs.has(each))) {
      const match = alike.get(likeness(node))?.pop();
      if (!match) continue;
      pairs.set(node, match);
      unused.delete(match);
    }
  }
  return { pairs, unused };
}

/**
 * The most nodes that are already in the wanted order. A node that is moved loses the selection and the reader's place.
 * @param {ChildNode[]} shown @param {ChildNode[]} kept Those that stay, in their new order.
 */
function inOrder(shown, kept) {
  const places = new Map(shown.map((node, at) => [node, at]));
  /** @typedef {{node: ChildNode, place: number, before?: Run}} Run */
  /** For each length, the run of rising places that ends soonest. @type {Run[]} */
  const runs = [];
  for (const node of kept) {
    const place = places.get(node) ?? 0;
    const length = runs.findLastIndex((run) => run.place < place) + 1;
    runs[length] = { node, place, before: runs[length - 1] };
  }
  const longest = new Set();
  for (let run = runs.at(-1); run; run = run.before) longest.add(run.node);
  return longest;
}

/** @param {Element} shown @param {Element} wanted */
function patchChildren(shown, wanted) {
  const children = [...wanted.childNodes];
  const { pairs, unused } = paired([...shown.childNodes], children);
  for (const node of unused) node.remove();
  const staying = inOrder([...shown.childNodes], children.flatMap((child) => pairs.get(child) ?? []));
  for (const node of pairs.values()) if (!staying.has(node)) node.remove();
  let next = shown.firstChild;
  for (const child of children) {
    const kept = pairs.get(child);
    if (kept instanceof Element && child instanceof Element) patchElement(kept, child);
    else if (kept instanceof Text && child instanceof Text) patchText(kept, child.data);
    if (kept && kept === next) next = kept.nextSibling;
    else shown.insertBefore(kept ?? child, next);
  }
}

/** @param {Element} shown @param {Element} wanted */
function patchElement(shown, wanted) {
  // A long document has `data-comparable`, to say that its equal parts have equal handlers too and need no visit.
  if (wanted.closest("[data-comparable]") && shown.isEqualNode(wanted)) return;
  for (const name of new Set([...shown.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (value === shown.getAttribute(name) || (name === "open" && shown instanceof HTMLDetailsElement)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
    if (name === "checked" && shown instanceof HTMLInputElement) shown.checked = value !== null;
  }
  const names = handlerNames.get(wanted) ?? [];
  for (const name of [...(handlerNames.get(shown) ?? []), ...names]) Reflect.set(shown, name, Reflect.get(wanted, name));
  handlerNames.set(shown, names);
  patchChildren(shown, wanted);
}

/** Replaces only the stretch that differs, so that a selection outside it stays. @param {Text} shown @param {string} text */
function patchText(shown, text) {
  const old = shown.data;
  if (old === text) return;
  const most = Math.min(old.length, text.length);
  let [start, end] = [0, 0];
  while (start < most && old[start] === text[start]) start++;
  while (start + end < most && old.at(-1 - end) === text.at(-1 - end)) end++;
  shown.replaceData(start, old.length - start - end, text.slice(start, text.length - end));
}
