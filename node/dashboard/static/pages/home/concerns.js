// What is wrong with the hive, as far as the node's quick answers tell. `hivenode doctor` looks deeper.

import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { counted, named, sentence, when } from "../../shared/text.js";
import { warningsOf } from "../hive/warnings.js";

// A laptop that is shut for a weekend is no fault.
const LONG_ABSENCE_MS = 3 * 86_400_000;

/** @typedef {import("../../shared/dom.js").Child} Child */

/** @param {Child} text @param {string} page */
const concern = (text, page) => h("li", {}, text, " ", h("a", { href: link(page) }, "Details"));

/** @param {Hive.Peer} peer */
function absence({ name, connected, last_synced, behind }) {
  if (connected || !last_synced || Date.now() - Date.parse(last_synced) < LONG_ABSENCE_MS) return null;
  const lag = behind ? `, and lacks ${counted(behind, "entry", "entries")}` : "";
  return concern([named(name), " last synced ", when(last_synced), `${lag}.`], "devices");
}

/** @param {Hive.NodeStatus} status @param {Hive.Source[]} folders */
export function concerns(status, folders) {
  return [
    ...warningsOf(status).map((warning) => concern(sentence(warning), "devices")),
    ...status.peers.map(absence),
    ...folders.map(({ path, problem }) => problem && concern([named(path), ": ", sentence(problem)], "sources")),
  ].filter(Boolean);
}
