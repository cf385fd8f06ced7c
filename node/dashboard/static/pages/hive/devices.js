// The devices of each hive, and how far each has synced.

import { call, callInHive } from "../../shared/api.js";
import { command, hiveOption } from "../../shared/commands.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { badge, notice, panel, table } from "../../shared/parts.js";
import { counted, named, number, sentence, short, when } from "../../shared/text.js";
import { namesOf } from "./names.js";
import { warningsOf } from "./warnings.js";

const HEADINGS = ["Device", "Principal", "Status", "Lag", "Last sync", "Release", "Entries written"];

/** @param {Hive.Device} device */
function stateOf({ membership, this_device, connected }) {
  if (membership !== "member") return membership;
  return this_device ? "this device" : connected ? "connected" : "not connected";
}

/** @param {Hive.Peer} peer */
const lagOf = ({ behind }) => (behind === null ? "unknown" : behind ? `${counted(behind, "entry", "entries")} behind` : "up to date");

/** @param {Hive.Device} device @param {Hive.NodeStatus} status */
function row(device, status) {
  const peer = status.peers.find((each) => each.device === device.device);
  return [
    [h("strong", {}, named(device.name)), h("div.quiet", {}, h("code", {}, short(device.device)))],
    device.principal && named(device.principal),
    [badge(stateOf(device)), peer?.problem && h("div.quiet", {}, sentence(peer.problem))],
    peer && lagOf(peer),
    peer && (peer.last_synced ? when(peer.last_synced) : "never"),
    [device.this_device ? status.version : device.release, device.outdated && [" ", badge("older", "warn")]],
    number(device.entries),
  ];
}

/** @param {string} hive @param {Hive.DeviceList} listed @param {Hive.NodeStatus} status */
function devicesOf(hive, { devices }, status) {
  const admitted = devices.filter((device) => device.membership !== "waiting");
  const requests = devices.length - admitted.length;
  return [
    admitted.length > 0 && table(HEADINGS, admitted.map((device) => row(device, status))),
    requests > 0 && h("p", {}, h("a", { href: link("inbox") }, `${counted(requests, "device asks", "devices ask")} to join`), "."),
    status.membership === "member" && h("details.hive-details", { open: hive === "first" && admitted.length === 1 },
      h("summary", {}, "Add a device"),
      h("p.quiet", {}, "Run this where the owner's key is. It prints a code to use on the new device, and waits to let it in."),
      command(`hivenode invite --admit${hiveOption(hive)}`)),
  ];
}

/** @param {Hive.HiveSummary} hive */
async function furtherHive({ id, name, membership, readers }) {
  const isHere = membership !== "absent" && membership !== "damaged";
  const [listed, status] = isHere ? await Promise.all([callInHive(name, "devices", {}), callInHive(name, "status", {})]) : [];
  return h("section.panel", { "data-key": id },
    h("h2.hive-heading", {}, h("span", {}, "The hive ", named(name)), membership !== "member" && badge(membership, "warn")),
    listed && status ? devicesOf(name, listed, status) : namesOf(readers));
}

/** @type {OpenPage} */
export const open = () => ({
  title: "Devices",
  polls: true,
  async load() {
    const [listed, status] = await Promise.all([call("devices", {}), call("status", {})]);
    const further = status.hives.filter(({ name }) => name !== "first" && name !== "local");
    return [
      warningsOf(status).map(notice),
      panel(further.length ? "The first hive" : "Devices", devicesOf("first", listed, status)),
      await Promise.all(further.map(furtherHive)),
    ];
  },
});
