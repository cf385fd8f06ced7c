// The review queue, notes, tasks and devices.

import { call } from "./api.js";
import { h, link } from "./dom.js";
import { badge, command, counted, empty, memoryRows, meta, more, panel, preview, prose, short, table, when } from "./parts.js";

const REASONS = {
  correction: "A correction that another voice disputes",
  no_reason: "A decision with no reason",
  vague: "A decision or a task that says nothing",
  reversal: "It reverses a decision without replacing it",
  resembles_forgotten: "It resembles something that was forgotten",
  capsule: "From outside the hive, in a capsule",
};

export const review = () => ({
  title: "Review",
  async load() {
    const queue = await call("review", { limit: 50 });
    if (!queue.items.length) return empty("Nothing waits for review", "Disputed corrections and held writes will appear here, for the owner to approve or reject.");
    return [
      queue.items.map((item) => panel(REASONS[item.reason] ?? item.reason,
        memoryRows([item.memory]),
        item.against.length && [h("p.quiet", {}, "It would replace"), memoryRows(item.against)],
        h("div.pair", {}, ["approve", "reject"].map((verb) => command(`hivenode owner ${verb} ${short(item.id)}`))))),
      more(queue.omitted),
    ];
  },
});

export const notes = () => ({
  title: "Notes",
  async load() {
    const found = await call("note_list", { limit: 500 });
    if (!found.notes.length) return empty("No notes", "A note is a document that agents edit together, such as a plan or a runbook.", "hivenode note edit plan");
    return [
      h("div.rows", {}, found.notes.map((each) => h("a.row.single", { href: link("note", { name: each.name, project: each.project }) },
        h("div", {}, h("strong", {}, prose(each.name)),
          meta(each.project ?? "global", counted(each.characters, "character"), counted(each.edits, "edit"), [[`by ${each.updated_by}, `, when(each.updated)]]))))),
      more(found.omitted),
    ];
  },
});

export const note = ({ name, project }) => ({
  title: "Note",
  async load() {
    const shown = await call("note_read", project ? { name, project } : { name, global: true });
    const names = (list) => list.length && meta(list.map((each) => h("a", { href: link("note", { name: each, project }) }, each)));
    return h("div.columns", {},
      panel(null, h("h1", {}, prose(shown.name)), meta(shown.project ?? "global", `by ${shown.updated_by}`, when(shown.updated)), h("pre", {}, shown.text)),
      h("aside", {},
        shown.links.length && panel("Links to", names(shown.links)),
        shown.backlinks.length && panel("Linked from", names(shown.backlinks)),
        panel("For the owner", command(`hivenode owner forget ${short(shown.id)}`))));
  },
});

export const tasks = () => ({
  title: "Tasks",
  async load() {
    const found = await call("task_list", { all: true, limit: 200 });
    if (!found.tasks.length) return empty("No tasks", "Agents claim a task before they start on it, so that two never do the same work.", 'hivenode task add "what is to be done"');
    return [
      h("div.rows", {}, found.tasks.map(({ id, status, text, project, holder, done_by: closer, created }) => h("a.row.wide", { href: link("memory", { id }) },
        h("div", {}, badge(status)),
        h("div", {}, preview(text),
          meta(project ?? "global", holder && [[`${holder.agent} on ${holder.device_name}; the lease ends `, when(holder.until)]],
            closer && `done by ${closer.agent} on ${closer.device_name}`, !holder && when(closer?.time ?? created)))))),
      more(found.omitted),
    ];
  },
});

export const devices = () => ({
  title: "Devices",
  polls: true,
  async load() {
    const [listed, status] = await Promise.all([call("devices"), call("status")]);
    const row = (device) => {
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
