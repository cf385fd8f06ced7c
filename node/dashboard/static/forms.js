// What a person can write. The node records all of it on the `told` channel.

import { call } from "./api.js";
import { h, link, toast } from "./dom.js";
import { spaced } from "./parts.js";

const field = (label, control) => h("label", {}, label, control);
const reason = (label, value, required) => field(label, h("input", { name: "why", value, required, maxlength: 8000, autocomplete: "off" }));
const statement = (label, text) => field(label, h("textarea", { name: "text", rows: 4, required: true, autofocus: true }, text));

function ask(title, verb, controls, send) {
  const problem = h("p.problem", { role: "alert" });
  const button = h("button.primary", {}, verb);
  async function submit(event) {
    event.preventDefault();
    button.disabled = true;
    try {
      const memory = await send(Object.fromEntries([...new FormData(event.target)].filter(([, value]) => value.trim())));
      dialog.close();
      const redacted = memory.remarks.filter((remark) => remark.startsWith("Redacted"));
      toast([memory.state === "held" ? "Held for the owner's review." : "Recorded.", ...redacted].join(" "));
      location.hash = link("memory", { id: memory.id });
    } catch (error) {
      problem.textContent = error.message;
      button.disabled = false;
    }
  }
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = h("form", { onsubmit: submit }, h("h2", {}, title), controls, problem, h("div.actions", {}, button, cancel));
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}

export function remember(project, projects) {
  const kinds = ["fact", "preference", "decision", "dead_end", "idea", "instruction", "artifact"];
  ask("Remember something", "Save", [
    statement("One statement that makes sense by itself"),
    field("Kind", h("select", { name: "kind" }, kinds.map((kind) => h("option", { value: kind }, spaced(kind))))),
    field("Project (empty for all)", h("input", { name: "project", value: project, list: "projects", autocomplete: "off" })),
    h("datalist", { id: "projects" }, projects.map((name) => h("option", { value: name }))),
    reason("Why (a decision needs one)"),
  ], (fields) => call("remember", fields));
}

export function correct(memory) {
  const { id, kind, text, why, instead, informed } = memory;
  // A fact's reason is its evidence, which a correction does not inherit.
  const asked = reason("Why", kind === "fact" ? null : why, kind === "decision");
  ask("Correct this memory", "Replace it", [statement("What is right", text), asked],
    (fields) => call("remember", { ...fields, kind, instead, informed, replaces: id }));
}

export function retract(memory) {
  const effect = h("p.quiet", {}, "This withdraws this device's support. What other devices saw still counts.");
  ask("Retract this memory", "Retract it", [effect, reason("Why")], (fields) => call("retract", { ...fields, id: memory.id }));
}
