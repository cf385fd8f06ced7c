// Forms that open over a page. A form belongs to the page and the memory that it was opened for, and goes with them.

import { call, messageOf, unlessGone } from "./api.js";
import { filledIn, h } from "./dom.js";
import { update } from "./patch.js";
import { sentence } from "./text.js";
import { toast } from "./toast.js";

/** @typedef {import("./dom.js").Child} Child */

const openDialogs = () => [...document.querySelectorAll("dialog")];

/**
 * @param {object} form
 * @param {string} form.title
 * @param {string} form.verb What its button says.
 * @param {Child} form.controls
 * @param {(fields: Record<string, string>) => Promise<unknown>} form.send If it throws, the form shows why and stays.
 * @param {string[]} [form.about] The ids of the memories whose text it shows.
 */
export function ask({ title, verb, controls, send, about = [] }) {
  const problem = h("p.problem", { role: "alert" });
  const button = h("button.primary", {}, verb);
  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    try {
      await send(filledIn(form));
      dialog.close();
    } catch (error) {
      update(problem, sentence(messageOf(error)));
      button.disabled = false;
    }
  }
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = h("form", { onsubmit }, h("h2", {}, title), controls, problem, h("div.actions", {}, button, cancel));
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title, "data-about": about.join(" "), onclose: () => dialog.remove() }, form);
  document.body.append(dialog);
  dialog.showModal();
}

export function closeDialogs() {
  for (const dialog of openDialogs()) dialog.remove();
}

/** The owner can erase a reason and leave its memory. So a field that began with that reason follows it. @param {Element} dialog @param {Hive.Memory} memory */
function followReason(dialog, { id, why }) {
  const input = dialog.querySelector(`input[data-reason-of="${id}"]`);
  if (!(input instanceof HTMLInputElement) || !input.defaultValue || input.defaultValue === why) return;
  // A field of one line drops the line breaks of what it is given.
  input.value = input.value.replace(input.defaultValue.replace(/[\r\n]/g, ""), () => why ?? "");
  input.defaultValue = why ?? "";
}

/** Closes each form that shows a memory which the owner has since forgotten or erased. */
export async function closeDialogsOfGoneMemories() {
  for (const dialog of openDialogs()) {
    const ids = dialog.dataset.about?.split(" ").filter(Boolean) ?? [];
    const memories = await Promise.all(ids.map((id) => unlessGone(call("show", { id }))));
    for (const memory of memories) if (memory) followReason(dialog, memory);
    if (!memories.includes(null)) continue;
    dialog.remove();
    toast("The form was closed, because the owner removed its memory.");
  }
}
