// Choices that narrow a list. Each is a field of the address, so Back and reloading keep it.

import { call } from "./api.js";
import { filledIn, h } from "./dom.js";
import { currentAddress, link } from "./links.js";
import { option } from "./parts.js";
import { update } from "./patch.js";
import { number } from "./text.js";

/** @typedef {import("./dom.js").Child} Child */

const TYPING_PAUSE_MS = 150;
// A change of filter starts each list of a page from its beginning.
const FIRST_PAGES = { offset: null, collisions: null };

/** The fields of the address as they are now, which a filter may have changed since the page was opened. */
export const chosen = () => /** @type {Visit["asked"]} */ (currentAddress().fields);

/**
 * A form that redraws the page as it is filled in.
 * @param {Visit} visit @param {...Child} controls
 */
export function filterForm({ redraw, setAddress }, ...controls) {
  let timer = 0;
  function oninput() {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (!form.isConnected) return;
      setAddress(filledIn(form));
      void redraw();
    }, TYPING_PAUSE_MS);
  }
  const onsubmit = (/** @type {Event} */ event) => event.preventDefault();
  /** @type {HTMLFormElement} */
  const form = h("form", { role: "search", oninput, onsubmit }, controls);
  return form;
}

/**
 * What the address has chosen stays on offer, even if nothing has it.
 * @param {string} all @param {string[]} names @param {string} [current]
 */
export const optionsOf = (all, names, current) =>
  [option("", all, current ?? ""), [...new Set(current ? [...names, current] : names)].map((name) => option(name, name, current))];

/** @param {Visit} visit @param {string} field */
const changing = ({ setAddress, redraw }, field) => (/** @type {Event} */ { currentTarget }) => {
  setAddress({ ...chosen(), ...FIRST_PAGES, [field]: /** @type {HTMLSelectElement} */ (currentTarget).value });
  void redraw();
};

/** A menu for one field. @param {Visit} visit @param {string} field @param {string} label @param {Child} options */
export const menu = (visit, field, label, options) =>
  h("select", { "aria-label": label, "data-key": field, onchange: changing(visit, field) }, options);

export const projectNames = async () => (await call("project_list", {})).projects.map(({ name }) => name);

/** @param {string} [current] */
export const projectOptions = async (current) => optionsOf("All projects", await projectNames(), current);

/**
 * A form's choice of project, for the fixed part of a page. The page does not wait for the names, since the node gives
 * them only once its index has caught up.
 * @param {string} [first] The one that is chosen to begin with.
 */
export function projectChoice(first) {
  const select = h("select", { name: "project", "aria-label": "Project" }, optionsOf("All projects", [], first));
  async function refresh() {
    const names = await projectNames().catch(() => null);
    if (names) update(select, optionsOf("All projects", names, select.value));
  }
  select.onfocus = refresh;
  void refresh();
  return select;
}

/** The same choice outside a form. @param {Visit} visit */
export const projectMenu = (visit) => Object.assign(projectChoice(visit.asked.project), { onchange: changing(visit, "project") });

/** A link among `chips`. @param {string} href @param {Child} label @param {number} [count] */
export const chip = (href, label, count, isCurrent = false) =>
  h("a", { href, "data-key": href, "aria-current": isCurrent && "true" }, label, count != null && [" ", h("span", {}, number(count))]);

/** @param {string} label @param {...Child} links */
export const chips = (label, ...links) => h("nav.chips", { "aria-label": label }, links);

/** Chips for the values of one field. @param {string} field @param {string} label @param {[string | undefined, Child, number?][]} choices */
export function switcher(field, label, choices) {
  const { page, fields } = currentAddress();
  return chips(label, choices.map(([value, words, count]) =>
    chip(link(page, { ...fields, ...FIRST_PAGES, [field]: value }), words, count, value === fields[field])));
}
