// One note.

import { call } from "../../shared/api.js";
import { command } from "../../shared/commands.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { meta, panel } from "../../shared/parts.js";
import { prose, short, when } from "../../shared/text.js";

/** @type {OpenPage} */
export const open = ({ asked: { name = "", project } }) => ({
  title: "Note",
  async load() {
    const shown = await call("note_read", project ? { name, project } : { name, global: true });
    const names = (/** @type {string[]} */ list) => list.length && meta(...list.map((each) => h("a", { href: link("note", { name: each, project }) }, each)));
    return h("div.columns", {},
      panel(null, h("h1", {}, prose(shown.name)), meta(shown.project ?? "global", `by ${shown.updated_by}`, when(shown.updated)), h("pre", {}, shown.text)),
      h("aside", {},
        shown.links.length && panel("Links to", names(shown.links)),
        shown.backlinks.length && panel("Linked from", names(shown.backlinks)),
        panel("For the owner", command(`hivenode owner forget ${short(shown.id)}`))));
  },
});
