// The steps that take a new user from an empty hive to a useful one.

import { command } from "../../shared/commands.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { badge } from "../../shared/parts.js";

/** @typedef {import("../../shared/dom.js").Child} Child */

/** @param {string} title @param {boolean} isDone @param {Child} advice @param {string} example */
const step = (title, isDone, advice, example) =>
  h("li", { "data-key": title },
    h("h3", {}, title, isDone && badge("done")),
    !isDone && [h("p.quiet", {}, advice), command(example)]);

/** @param {{hasAgent: boolean, hasSource: boolean, hasPeer: boolean}} progress */
export const guide = ({ hasAgent, hasSource, hasPeer }) =>
  h("section.panel.home-guide", {},
    h("h1", {}, "Your hive is empty"),
    h("p", {}, "What your agents learn will show here as they save it. Run these in a terminal on the node's machine."),
    h("ol", {},
      step("Connect your agents", hasAgent,
        "This finds Claude Code, Codex and the others that you have, and gives each the hive's tools.", "hivenode setup"),
      step("Save a first memory", false,
        ["Tell an agent to remember something, press Remember under ", h("a", { href: link("memories") }, "Memories"), ", or run this."],
        'hivenode remember "Answers should be short" --kind preference --global'),
      step("Bring in what you have", hasSource,
        "Import a file of rules or another tool's memories. Search can also follow a folder of notes.", "hivenode import CLAUDE.md"),
      step("Add another device", hasPeer,
        "This prints a code to use on the other device, and waits to let it in.", "hivenode invite --admit")));
