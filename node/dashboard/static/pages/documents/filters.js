// The search box above a list of documents.

import { h } from "../../shared/dom.js";
import { filterForm } from "../../shared/filters.js";

/** @param {Visit} visit @param {...import("../../shared/dom.js").Child} controls */
export const filters = (visit, ...controls) => filterForm(visit, h("div.filters.doc-filters", {}, controls));

/** @param {string} label @param {string} [value] */
export const searchBox = (label, value) =>
  h("input", {
    type: "search", name: "query", value, maxlength: 200, placeholder: `${label}  ( / )`, "aria-label": label, autocomplete: "off",
  });
