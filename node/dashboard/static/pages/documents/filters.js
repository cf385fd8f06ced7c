// The search box and the choice of project above a list.

import { call } from "../../shared/api.js";
import { filledIn, h } from "../../shared/dom.js";
import { option } from "../../shared/parts.js";
import { update } from "../../shared/patch.js";

const TYPING_PAUSE_MS = 200;

/**
 * A form whose fields are kept in the address. A change starts the list again from its first page.
 * @param {Visit} visit @param {...import("../../shared/dom.js").Child} controls
 */
export function filters({ redraw, setAddress }, ...controls) {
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
  const form = h("form.filters.doc-filters", { role: "search", oninput, onsubmit }, controls);
  return form;
}

/** @param {string} label @param {string} [value] */
export const searchBox = (label, value) =>
  h("input", {
    type: "search", name: "query", value, maxlength: 200, placeholder: `${label}  ( / )`, "aria-label": label, autocomplete: "off",
  });

export const projectNames = async () => (await call("project_list", {})).projects.map((project) => project.name);

/**
 * A list of projects. Counting them is costly in a large hive, so it is filled once, and the page does not wait.
 * @param {string} [chosen]
 */
export function projectChoice(chosen) {
  const select = h("select", { name: "project", "aria-label": "Project" });
  /** @param {string[]} names */
  const show = (names) =>
    update(select, option("", "All projects"),
      [...new Set([...(chosen ? [chosen] : []), ...names])].map((name) => option(name, name, chosen)));
  show([]);
  projectNames().then(show, () => {});
  return select;
}
