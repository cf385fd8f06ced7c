// The devices.

import { call } from "../../shared/api.js";
import { command } from "../../shared/commands.js";
import { h } from "../../shared/dom.js";
import { badge, panel, table } from "../../shared/parts.js";
import { counted, short, when } from "../../shared/text.js";

/** @type {OpenPage} */
export const open = () => ({
  title: "Devices",
  polls: true,
  async load() {
    const [listed, status] = await Promise.all([call("devices", {}), call("status", {})]);
    const row = (/** @type {Hive.Device} */ device) => {
      const peer = status.peers.find((each) => each.device === device.device);
      const state = device.this_device ? "this device" : device.membership !== "member" ? device.membership : device.connected ? "connected" : "not connected";
      const lag = peer && (peer.behind == null ? "unknown" : peer.behind ? `${counted(peer.behind, "entry", "entries")} behind` : "up to date");
      return [
        h("strong", {}, device.name), device.principal, [badge(state), peer?.problem && h("div.quiet", {}, peer.problem)],
        lag, peer && (peer.last_synced ? when(peer.last_synced) : "never"), device.entries.toLocaleString("en"),
      ];
    };
    const waiting = listed.devices.filter((device) => device.membership === "waiting");
    return [
      status.warnings.map((warning) => h("p.notice", {}, warning)),
      panel(null, table(["Device", "Principal", "Status", "Lag", "Last sync", "Entries written"], listed.devices.map(row))),
      panel(waiting.length ? "Let a device in" : "Add a device",
        waiting.length ? waiting.map((device) => command(`hivenode owner admit ${short(device.device)}`)) : command("hivenode invite --admit")),
    ];
  },
});
