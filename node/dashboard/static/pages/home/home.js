// The first screen: the hive's health at a glance, or a guide while it is empty.

import { call } from "../../shared/api.js";
import { command } from "../../shared/commands.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { memoryRows } from "../../shared/memories.js";
import { panel } from "../../shared/parts.js";
import { counted, named, number } from "../../shared/text.js";
import { waitingByKind } from "../inbox/waiting.js";
import { beliefsPanel, countByState } from "./beliefs.js";
import { concerns } from "./concerns.js";
import { guide } from "./guide.js";

const NEWEST_SHOWN = 6;

/** @typedef {import("../../shared/dom.js").Child} Child */
/** @typedef {Awaited<ReturnType<typeof waitingByKind>>} Waiting */

/** @param {string} label @param {string} figure @param {Child} detail @param {string} page */
const tile = (label, figure, detail, page) =>
  h("a.home-tile", { href: link(page), "data-key": label }, h("span", {}, label), h("strong", {}, figure), h("span.quiet", {}, detail));

/** @param {Hive.NodeStatus} status */
function devicesTile({ peers }) {
  const connected = peers.filter((peer) => peer.connected);
  const lagging = connected.filter((peer) => peer.behind !== 0).length;
  const away = peers.length - connected.length;
  const detail = !peers.length ? "No other has a copy" : away ? `${number(away)} not connected` : lagging ? "Syncing" : "All in sync";
  return tile("Devices", peers.length ? `${connected.length + 1} of ${peers.length + 1}` : "1", detail, "devices");
}

/** @param {Hive.NodeStatus} status */
function searchTile({ semantic, unindexed }) {
  const isBehind = unindexed || semantic.pending || semantic.state === "loading";
  const detail = semantic.state === "off" ? "By words alone" : "By words and meaning";
  return tile("Search", isBehind ? "Indexing" : "Ready", detail, "sources");
}

/** @param {Hive.NodeStatus} status @param {Child[]} found @param {number} waiting */
function verdict(status, found, waiting) {
  const [tone, words] = found.length
    ? ["warn", `${counted(found.length, "thing needs", "things need")} attention`]
    : ["good", waiting ? `The hive is healthy, and ${counted(waiting, "item waits", "items wait")} for you` : "All is well"];
  return h("section.panel.home-verdict", {},
    h("h1", {}, h(`span.home-dot.${tone}`), words),
    h("p.quiet", {}, "As seen from ", named(status.name), `, which runs hivenode ${status.version}.`),
    found.length > 0 && [h("ul", {}, found), h("p.quiet", {}, "This checks the device, and says what to do."), command("hivenode doctor")]);
}

/** @param {Waiting} waiting */
const waitingPanel = (waiting) =>
  waiting.length > 0 && panel("Needs a person",
    h("ul.home-counts", {}, waiting.map(({ label, count, href }) =>
      h("li", { "data-key": label }, h("a", { href }, h("span", {}, label), h("strong", {}, number(count)))))));

/** @param {Hive.NodeStatus} status @param {Hive.Source[]} folders @param {Child[]} found */
async function emptyHive(status, folders, found) {
  const [{ sessions }, { items }] = await Promise.all([call("who", {}), call("activity", { limit: 50 })]);
  const hasAgent = sessions.length > 0 || items.some((item) => item.session);
  return [
    found.length > 0 && verdict(status, found, 0),
    // A device that is not a member can take none of the guide's steps, and its warning says what to do instead.
    status.membership === "member" && guide({ hasAgent, hasSource: folders.length > 0, hasPeer: status.peers.length > 0 }),
  ];
}

/** @type {OpenPage} */
export const open = () => ({
  title: "Home",
  polls: true,
  async load() {
    const [status, { sources }] = await Promise.all([call("status", {}), call("source_list", {})]);
    const found = concerns(status, sources);
    if (status.membership === "waiting") return verdict(status, found, 0);
    const [listed, newest, byState, byKind] =
      await Promise.all([call("project_list", {}), call("search", { limit: NEWEST_SHOWN }), countByState(), waitingByKind()]);
    const waiting = byKind.filter(({ count }) => count > 0);
    const waitingCount = waiting.reduce((sum, { count }) => sum + count, 0);
    const isEmpty = !listed.global_memories && !listed.projects.length;
    if (isEmpty && !waitingCount) return emptyHive(status, sources, found);
    const where = listed.projects.length ? `In ${counted(listed.projects.length, "project")}` : "All global";
    return [
      verdict(status, found, waitingCount),
      h("div.home-tiles", {},
        tile("Live memories", number(newest.results.length + newest.omitted), where, "memories"),
        tile("Inbox", number(waitingCount), waitingCount ? "Waiting for a person" : "Nothing waits", "inbox"),
        devicesTile(status), searchTile(status)),
      h("div.columns", {},
        h("div", {}, panel("Newest", newest.results.length ? memoryRows(newest.results) : h("p.quiet", {}, "No memory is live."))),
        h("div.home-side", {}, waitingPanel(waiting), beliefsPanel(byState))),
    ];
  },
});
