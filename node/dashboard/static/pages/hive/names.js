// A row of names, such as a hive's readers.

import { h } from "../../shared/dom.js";
import { named } from "../../shared/text.js";

/** @param {string[]} names */
export const namesOf = (names) => h("div.hive-names", {}, names.map(named));
