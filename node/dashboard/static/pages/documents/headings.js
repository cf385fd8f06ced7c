// Finding a place in a document that is on the screen.

import { folded } from "./addresses.js";

/** What `Roll back`, `roll-back` and `Roll back!` share. @param {string} heading */
const keyOf = (heading) => heading.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "") || heading;

/** Brings an element to the top, and has the keyboard go on from there. @param {Element | null | undefined} element */
export function goTo(element) {
  if (!(element instanceof HTMLElement)) return;
  element.scrollIntoView();
  getSelection()?.collapse(element);
}

/** @param {string} heading Of `Deploys#Staging`, the last part counts. */
export function scrollToHeading(heading) {
  const shown = [...document.querySelectorAll(".doc-heading")];
  /** The very same words come first, since `C++` and `C#` have one key. @param {string} text */
  const find = (text) =>
    shown.find((each) => folded(each.textContent ?? "") === folded(text)) ?? shown.find((each) => keyOf(each.textContent ?? "") === keyOf(text));
  goTo(find(heading) ?? find(heading.split("#").at(-1) ?? ""));
}

/**
 * Gives a function for `load` to call. It scrolls once, after the page is first drawn, unless Back has a place to return to.
 * @param {() => void} scroll
 */
export function onArrival(scroll) {
  let isDue = history.state?.scroll === undefined;
  return () => {
    if (isDue) setTimeout(scroll);
    isDue = false;
  };
}
