// The choice of a project that the lists of work share. It is the field `project` of the address.

import { call } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { currentAddress } from "../../shared/links.js";
import { option } from "../../shared/parts.js";

/** The fields of the address as they are now, which a filter may have changed since the page was opened. */
export const chosen = () => /** @type {Visit["asked"]} */ (currentAddress().fields);

/**
 * A list that changes one field of the address, and goes back to the first page.
 * @param {Visit} visit @param {string} name @param {string} label @param {import("../../shared/dom.js").Child} options
 */
export function filter({ redraw, setAddress }, name, label, options) {
  /** @param {{currentTarget: HTMLSelectElement}} event */
  function onchange({ currentTarget }) {
    setAddress({ ...chosen(), [name]: currentTarget.value, offset: null, collisions: null });
    void redraw();
  }
  return h("select", { "aria-label": label, onchange }, options);
}

/** @param {Visit} visit */
export function projectFilter(visit) {
  const { project } = visit.asked;
  const select = filter(visit, "project", "Project", [option("", "All projects"), project && option(project, project, project)]);
  const names = () => [...select.options].map((each) => each.value).filter(Boolean);
  // The page does not wait for this, since the node answers only once its index has caught up.
  async function refresh() {
    const listed = await call("project_list", {}).catch(() => null);
    const known = new Set(names());
    select.append(...(listed?.projects ?? []).filter(({ name }) => !known.has(name)).map(({ name }) => option(name, name)));
  }
  select.addEventListener("focus", refresh);
  void refresh();
  return { select, names };
}
