// Which memories the agents on this device use most, and which they never use.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { menu, projectOptions, switcher } from "../../shared/filters.js";
import { addressOf, currentAddress } from "../../shared/links.js";
import { hiveOf, projectOf } from "../../shared/memories.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { badge, empty, meta } from "../../shared/parts.js";
import { preview, spaced, when } from "../../shared/text.js";
import { reach, withheld } from "./log.js";
import { figure } from "./sessions.js";

const PAGE = 30;

/** @param {Hive.MemoryUsage} usage */
const row = ({ memory, used, given, found, last }) =>
  h(last ? "a.row.log-row" : "a.row.single", { href: addressOf(memory), "data-key": memory.id },
    h("div", {},
      preview(memory.text),
      meta(memory.pinned && badge("pinned"), memory.stale && badge("stale"), spaced(memory.kind), projectOf(memory), hiveOf(memory),
        last ? ["last used ", when(last)] : ["saved ", when(memory.created)])),
    last && h("div.log-figures", {}, figure(used, "helped"), figure(given, "told"), figure(found, "found")));

/** @param {Hive.UsageReport} report @param {boolean} isNever */
const explanation = ({ log }, isNever) => [
  h("p.quiet", {},
    "A memory counts as used if a session was ", h("strong", {}, "told"), " it by a hook or as context, ", h("strong", {}, "found"),
    " it in a search, or reported that it ", h("strong", {}, "helped"), ". Only a report shows that an agent relied on it. ",
    isNever
      ? "These live memories had none of the three, and the oldest is first. One may still be right, and just not have come up."
      : "Each number is of sessions, and what helped most is first."),
  h("p.quiet", {}, reach(log), " Looking at this dashboard does not count, and notes, tasks and handoffs are left out."),
];

/** @param {Hive.UsageReport} report @param {boolean} isNever */
function nothing({ read, never }, isNever) {
  if (!read && !never) return empty("No live memories here", "Once agents have saved some, this page shows which of them are of use.");
  if (isNever) return !never && empty("Every memory has been used", "Each live memory here has reached an agent.");
  const advice = "Connect an agent on this device, and its sessions will count here.";
  return !read && empty("No memory has been used yet", advice, "hivenode setup");
}

/** @type {OpenPage} */
export function open(visit) {
  async function load() {
    const { project, list } = currentAddress().fields;
    const isNever = list === "never";
    const [report, projects] = await Promise.all([
      call("usage", { project, never: isNever, offset: offsetAsked(), limit: PAGE }), projectOptions(project)]);
    if (report.log.is_withheld) return withheld(report.log);
    return [
      h("div.log-bar", {},
        switcher("list", "Which memories", [
          [undefined, "Most used", report.read], ["never", "Never used", report.never]]),
        h("div.filters", {}, menu(visit, "project", "Project", projects))),
      explanation(report, isNever),
      report.memories.length ? h("div.rows", {}, report.memories.map(row)) : nothing(report, isNever),
      pager({ shown: report.memories.length, omitted: report.omitted, size: PAGE }),
    ];
  }
  return { title: "Usage", load, polls: true };
}
