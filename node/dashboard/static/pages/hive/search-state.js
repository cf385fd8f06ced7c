// How far search has got, in words that the first screen and the page of sources share.

import { counted, sentence } from "../../shared/text.js";

/** @param {Hive.NodeStatus} status */
export function wordsIndexed({ unindexed }) {
  return unindexed ? `${counted(unindexed, "change")} still to index` : "Up to date";
}

/** @param {Hive.Semantic} semantic @returns {import("../../shared/dom.js").Child} */
export function meaningIndexed({ state, pending, reason }) {
  if (state === "off") return ["Off. ", reason && sentence(reason)];
  if (state === "loading") return "The model is loading";
  return pending ? `${counted(pending, "change")} still to read` : "Up to date";
}
