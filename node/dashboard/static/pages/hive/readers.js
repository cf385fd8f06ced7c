// Who can read each project. Every member of a hive has all of it, so that depends on which hives hold the project.

import { call } from "../../shared/api.js";
import { command, hiveOption, quoted } from "../../shared/commands.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { offsetAsked, pager } from "../../shared/paging.js";
import { badge, facts, notice, panel, table } from "../../shared/parts.js";
import { counted, named, number, when } from "../../shared/text.js";
import { namesOf } from "./names.js";

const PROJECTS_A_PAGE = 50;

/** @typedef {{hive: Hive.HiveSummary, memories: number, takesWrites: boolean, isOnlyOffered: boolean}} Place */

/** @param {Hive.HiveSummary} hive */
const readersOf = (hive) => (hive.name === "local" ? "this device alone" : hive.readers.length ? namesOf(hive.readers) : "unknown");

/**
 * Each project, with the hive that takes its writes and then every other that holds some of it.
 * @param {Hive.HiveSummary[]} hives The first of them is the first hive.
 */
function placesByProject(hives) {
  const assigned = new Map(hives.flatMap((hive) => hive.projects.map((project) => [project, hive])));
  const counts = new Map(hives.map((hive) => [hive, new Map(hive.holdings.map((each) => [each.project, each.memories]))]));
  const held = hives.flatMap((hive) => hive.holdings.flatMap(({ project }) => project ?? []));
  const projects = [null, ...[...new Set([...assigned.keys(), ...held])].sort((a, b) => a.localeCompare(b))];
  return projects.map((project) => {
    const home = (project && assigned.get(project)) || hives[0];
    /** @type {Place[]} */
    const places = hives.map((hive) => ({
      hive,
      memories: counts.get(hive)?.get(project) ?? 0,
      takesWrites: hive === home,
      isOnlyOffered: project ? hive.offered.includes(project) : !["first", "local"].includes(hive.name),
    }));
    const others = places.filter((place) => !place.takesWrites && place.memories > 0 && (project || !place.isOnlyOffered));
    return { project, places: [...places.filter((place) => place.takesWrites), ...others] };
  });
}

/** @param {Place} place */
function roleOf({ hive, takesWrites, isOnlyOffered }) {
  if (takesWrites || hive.name === "local") return null;
  return h("div.quiet", {}, isOnlyOffered ? "Offered, and not read here" : "Earlier memories stay here");
}

/** Every token reads global memories. @param {Hive.Token[]} tokens @param {string | null} project */
const toolsReading = (tokens, project) =>
  [...new Set(tokens.filter((each) => !project || !each.projects.length || each.projects.includes(project)).map((each) => each.agent))];

/** @param {Hive.HiveSummary[]} hives @param {Hive.Token[]} tokens */
function projectsPanel(hives, tokens) {
  const [all, offset] = [placesByProject(hives), offsetAsked()];
  const shown = all.slice(offset, offset + PROJECTS_A_PAGE);
  const rows = shown.flatMap(({ project, places }) => places.map((place) => {
    const tools = place.isOnlyOffered ? [] : toolsReading(tokens, project);
    const byToken = place.hive.name === "local" ? "and by token, on this machine: " : "and by token: ";
    return [
      project ? h("a", { href: link("memories", { project }) }, named(project)) : "Global memories",
      [named(place.hive.name), roleOf(place)],
      number(place.memories),
      [readersOf(place.hive), tools.length > 0 && h("div.quiet", {}, byToken, tools.map((tool, at) => [at > 0 && ", ", named(tool)]))],
    ];
  }));
  return panel("Who can read each project",
    table(["Project", "Hive", "Memories", "Readers"], rows),
    pager({ shown: shown.length, omitted: Math.max(all.length - offset - shown.length, 0), size: PROJECTS_A_PAGE }));
}

/** @param {Hive.HiveSummary} hive */
function purposeOf({ name, projects }) {
  if (name === "first") return "Global memories, and every project that is not assigned elsewhere";
  if (name === "local") return "What was saved for this device only";
  return projects.length ? namesOf(projects) : "No project is assigned to it";
}

/** @param {Hive.HiveSummary} hive */
const hivePanel = (hive) =>
  h("section.panel", { "data-key": hive.id },
    h("h2.hive-heading", {}, named(hive.name), hive.membership !== "member" && badge(hive.membership, "warn")),
    hive.problem && notice(hive.problem),
    facts({
      Holds: purposeOf(hive),
      Memories: number(hive.holdings.reduce((sum, each) => sum + each.memories, 0)),
      Readers: readersOf(hive),
    }),
    hive.offered.length > 0 && h("details.hive-details", {},
      h("summary", {}, `It offers ${counted(hive.offered.length, "project")} that you do not use`),
      h("p.quiet", {}, "If you accept one, this hive's members read all that you then write in it."),
      hive.offered.map((project) => command(`hivenode hive assign ${quoted(project)} ${quoted(hive.name)}`))),
    hive.name !== "local" && h("details.hive-details", {},
      h("summary", {}, "Add a reader"), command(`hivenode invite --admit${hiveOption(hive.name)}`)));

/** @param {Hive.Token[]} tokens */
const tokensPanel = (tokens) =>
  tokens.length > 0 && panel("Tools with a token for this node",
    table(["Tool", "Projects", "May", "Expires", "To end it"], tokens.map((token) => [
      named(token.agent),
      token.projects.length ? namesOf(token.projects) : "all",
      token.read_only ? "read" : "read and write",
      token.expires ? when(token.expires) : "never",
      command(`hivenode token revoke ${token.id}`),
    ])));

const sharePanel = () =>
  panel("Share one project, and nothing else",
    h("p.quiet", {}, "Run this in the project's repository. It puts the project in a hive of its own, and prints a code for the other person."),
    command("hivenode hive share"));

/** @type {OpenPage} */
export const open = () => ({
  title: "Who can read",
  polls: true,
  async load() {
    const [{ hives }, listed] = await Promise.all([call("hive_list", {}), call("token_list", {})]);
    const tokens = listed.tokens.filter((token) => !token.expires || Date.parse(token.expires) > Date.now());
    return [projectsPanel(hives, tokens), h("div.hive-cards", {}, hives.map(hivePanel)), tokensPanel(tokens), sharePanel()];
  },
});
