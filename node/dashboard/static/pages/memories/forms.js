// What a person can write. The node records all of it on the `told` channel.

import { call } from "../../shared/api.js";
import { ask } from "../../shared/dialogs.js";
import { h } from "../../shared/dom.js";
import { link } from "../../shared/links.js";
import { field, option } from "../../shared/parts.js";
import { spaced } from "../../shared/text.js";
import { toast } from "../../shared/toast.js";

/** @type {NonNullable<Hive.Remember["kind"]>[]} */
export const WRITABLE_KINDS = ["fact", "preference", "decision", "dead_end", "idea", "instruction", "artifact"];

/** @param {string} label @param {string | null} [value] */
const reason = (label, value, required = false) => field(label, h("input", { name: "why", value, required, maxlength: 8000, autocomplete: "off" }));

/** @param {string} label @param {string} [text] */
const statement = (label, text) => field(label, h("textarea", { name: "text", rows: 4, required: true, autofocus: true }, text));

/** @param {Hive.Written} memory */
function show(memory) {
  toast(memory.state === "held" ? "Held for the owner's review." : "Recorded.");
  location.hash = link("memory", { id: memory.id });
}

/** @param {string | undefined} project @param {string[]} projects */
export const remember = (project, projects) => ask({
  title: "Remember something",
  verb: "Save",
  controls: [
    statement("One statement that makes sense by itself"),
    field("Kind", h("select", { name: "kind" }, WRITABLE_KINDS.map((kind) => option(kind, spaced(kind))))),
    field("Project (empty for all)", h("input", { name: "project", value: project, list: "projects", autocomplete: "off" })),
    h("datalist", { id: "projects" }, projects.map((name) => h("option", { value: name }))),
    reason("Why (a decision needs one)"),
  ],
  send: (fields) => call("remember", { text: "", ...fields }).then(show),
});

/** @param {Hive.Memory} memory */
export const correct = ({ id, kind, text, why, instead, informed }) => ask({
  title: "Correct this memory",
  verb: "Replace it",
  about: [id],
  // A fact's reason is its evidence, which a correction does not inherit.
  controls: [statement("What is right", text), reason("Why", kind === "fact" ? null : why, kind === "decision")],
  send: (fields) =>
    call("remember", { text: "", ...fields, kind: WRITABLE_KINDS.find((each) => each === kind), instead, informed, replaces: id }).then(show),
});

/** @param {Hive.Memory} memory */
export const retract = ({ id }) => ask({
  title: "Retract this memory",
  verb: "Retract it",
  about: [id],
  controls: [h("p.quiet", {}, "This withdraws this device's support. What other devices saw still counts."), reason("Why")],
  send: (fields) => call("retract", { ...fields, id }).then(show),
});
