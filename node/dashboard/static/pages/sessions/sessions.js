// The agents' sessions on this device, with how much each was told and saved.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { menu, optionsOf, projectOptions } from "../../shared/filters.js";
import { currentAddress, link } from "../../shared/links.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { badge, empty, meta } from "../../shared/parts.js";
import { counted, named, number, preview, short, when } from "../../shared/text.js";
import { reach, withheld } from "./log.js";

const PAGE = 30;
const PROJECTS_SHOWN = 3;

/** @param {number} count @param {string} label */
export const figure = (count, label) => h(count ? "div" : "div.none", {}, h("strong", {}, number(count)), ` ${label}`);

/** @param {Hive.SessionSummary} summary */
function row({ session, agent, projects, last, first_prompt, prompts, given, saved, used, refused }) {
  const href = link("session", session ? { session } : { agent });
  return h("a.row.log-row", { href, "data-key": href },
    h("div", {},
      h("strong", {}, named(agent)), " ", h("span.quiet", {}, session ? named(short(session)) : "outside any session"),
      first_prompt && preview(first_prompt),
      meta(when(last), ...projects.slice(0, PROJECTS_SHOWN).map(named),
        projects.length > PROJECTS_SHOWN && counted(projects.length - PROJECTS_SHOWN, "more project"),
        prompts && counted(prompts, "prompt"), refused && badge(`${number(refused)} refused`, "bad"))),
    h("div.log-figures", {}, figure(given, "told"), figure(saved, "saved"), figure(used, "helped")));
}

/** @type {OpenPage} */
export function open(visit) {
  async function load() {
    const { project, agent } = currentAddress().fields;
    const [{ sessions, omitted, agents, log }, projects] = await Promise.all([
      call("session_list", { project, of_agent: agent, offset: offsetAsked(), limit: PAGE }), projectOptions(project)]);
    if (log.is_withheld) return withheld(log);
    if (!agents.length && !project) {
      const advice = "Connect an agent on this device. Each of its sessions then shows here, with what it was told and what it saved.";
      return empty("No sessions yet", advice, "hivenode setup");
    }
    return [
      h("div.log-bar", {}, h("h1", {}, "Sessions"),
        h("div.filters", {},
          menu(visit, "agent", "Agent", optionsOf("All agents", agents, agent)), menu(visit, "project", "Project", projects))),
      h("p.quiet", {}, reach(log)),
      sessions.length ? h("div.rows", {}, sessions.map(row)) : empty("No sessions match", "Try another agent or another project."),
      pager({ shown: sessions.length, omitted, size: PAGE }),
    ];
  }
  return { title: "Sessions", load, polls: true };
}
