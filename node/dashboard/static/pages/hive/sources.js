// What search can find on this device: memories, followed folders and archived conversations.

import { call } from "../../shared/api.js";
import { command, quoted } from "../../shared/commands.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { badge, facts, more, notice, panel, table } from "../../shared/parts.js";
import { counted, named, number, sentence } from "../../shared/text.js";
import { namesOf } from "./names.js";
import { meaningIndexed, wordsIndexed } from "./search-state.js";

/** @param {Hive.NodeStatus} status */
const searchPanel = (status) =>
  panel("Search", facts({
    "By words": wordsIndexed(status),
    "By meaning": meaningIndexed(status.semantic),
    Model: status.semantic.state !== "off" && status.semantic.model,
  }));

/** @param {Hive.Progress} progress */
const progressPanel = ({ doing, done, due }) =>
  doing && panel("Under way",
    h("p", {}, sentence(`the node is ${doing}: ${number(done)} of ${number(due)}`)),
    h("progress.hive-progress", { value: done, max: due || 1 }));

/** @param {number | null} passages */
const awaitingModel = (passages) => passages && `${counted(passages, "passage")} can be found only by words so far`;

/** @param {Hive.Source} folder */
function filesLeftOut({ problems, problems_omitted }) {
  if (!problems.length) return null;
  return h("details.hive-details", {},
    h("summary", {}, `${counted(problems.length + problems_omitted, "file")} left out`),
    table(["File", "Why"], problems.map(({ where, reason }) => [named(where), sentence(reason)])),
    more(problems_omitted));
}

/** @param {Hive.Source} folder */
const folderPanel = (folder) =>
  h("section.panel", { "data-key": folder.path },
    h("h2.hive-heading", {}, named(folder.path), folder.problem ? badge("out of date", "warn") : badge("followed", "good")),
    folder.problem && notice(folder.problem),
    facts({
      "Seen by": folder.project ? ["the project ", named(folder.project), ", and its tokens"] : "every project, and no tool with a token",
      Indexed: `${counted(folder.notes, "note")}, in ${counted(folder.passages, "passage")}`,
      Collections: folder.collections.length > 0 && namesOf(folder.collections),
      "By meaning": awaitingModel(folder.without_vectors),
    }),
    filesLeftOut(folder),
    h("details.hive-details", {}, h("summary", {}, "Stop following it"), command(`hivenode source remove ${quoted(folder.path)}`)));

/** @param {boolean} isFirst */
const addFolderPanel = (isFirst) =>
  panel(isFirst ? "No folder is followed" : "Follow another folder",
    h("p.quiet", {}, "Search can follow an Obsidian vault or any folder of Markdown. Nothing is written there, and none of it is synced."),
    command("hivenode source add ~/notes"));

const elsewherePanel = () =>
  panel("Other folders", h("p.quiet", {}, "Those that are tied to no project can be seen only on the node's own machine."));

/** @param {Hive.ArchiveState | null} archive Null in a browser on another machine. */
function archivePanel(archive) {
  if (!archive) return panel("Conversations", h("p.quiet", {}, "They can be read only on the node's own machine."));
  const megabytes = (archive.used_bytes / 1e6).toFixed(1);
  return panel("Conversations",
    facts({
      "New sessions": archive.on ? badge("archived", "good") : badge("not archived"),
      Indexed: h("a", { href: link("conversations") }, counted(archive.sessions, "conversation")),
      "Kept for": counted(archive.days, "day"),
      Space: `${megabytes} of ${number(archive.megabytes)} MB`,
      "Summaries shared": archive.shared.length ? namesOf(archive.shared) : "for no project",
      "By meaning": awaitingModel(archive.without_vectors),
    }),
    !archive.on && command("hivenode conversation settings --on"));
}

/** @type {OpenPage} */
export const open = () => ({
  title: "Sources",
  polls: true,
  async load() {
    const [status, { sources, archive }, progress] =
      await Promise.all([call("status", {}), call("source_list", {}), call("source_progress", {})]);
    return h("div.columns", {},
      h("div", {}, progressPanel(progress), sources.map(folderPanel), archive ? addFolderPanel(!sources.length) : elsewherePanel()),
      h("div", {}, searchPanel(status), archivePanel(archive)));
  },
});
