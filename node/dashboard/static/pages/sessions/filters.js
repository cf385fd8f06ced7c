// Choices that narrow a list. Each is a field of the address, so Back and reloading keep it.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { currentAddress, link } from "../../shared/links.js";
import { option } from "../../shared/parts.js";

/** @typedef {import("../../shared/dom.js").Child} Child */

/**
 * What the address has chosen stays on offer, even if nothing has it.
 * @param {string} all @param {string[]} names @param {string} [chosen]
 */
export const optionsOf = (all, names, chosen) =>
  [option("", all, chosen ?? ""), [...new Set(chosen ? [...names, chosen] : names)].map((name) => option(name, name, chosen))];

/** @param {string} [chosen] */
export const projectOptions = async (chosen) =>
  optionsOf("All projects", (await call("project_list", {})).projects.map(({ name }) => name), chosen);

/**
 * A menu that keeps the focus while the list changes.
 * @param {Visit} visit @param {string} field @param {string} label @param {Child} options
 */
export function menu({ setAddress, redraw }, field, label, options) {
  /** @param {{currentTarget: HTMLSelectElement}} event */
  function onchange({ currentTarget }) {
    setAddress({ ...currentAddress().fields, offset: null, [field]: currentTarget.value });
    void redraw();
  }
  return h("select", { "aria-label": label, "data-key": field, onchange }, options);
}

/** Links, of which one is chosen. @param {string} field @param {string} label @param {[string | undefined, Child][]} choices */
export function switcher(field, label, choices) {
  const { page, fields } = currentAddress();
  return h("div.log-switch", { role: "group", "aria-label": label }, choices.map(([value, words]) =>
    h("a", { href: link(page, { ...fields, offset: null, [field]: value }), "aria-current": value === fields[field] && "true" }, words)));
}
