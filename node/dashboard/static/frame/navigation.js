// The sections in the header, and the tabs of the section that is open.

import { h, landmark } from "../shared/dom.js";
import { currentAddress, link } from "../shared/links.js";
import { update } from "../shared/patch.js";
import { number } from "../shared/text.js";
import { findPage, SECTIONS } from "./sections.js";

let waiting = 0;

/** @param {number} count What waits in the inbox. */
export function showWaiting(count) {
  waiting = count;
  drawNavigation();
}

export function drawNavigation() {
  const found = findPage(currentAddress().page);
  update(landmark("#sections"), SECTIONS.map((section) => {
    const [{ name }] = section.pages;
    return h("a", { href: link(name), "data-key": name, "aria-current": section === found?.section && "page" },
      section.label, name === "inbox" && waiting > 0 && h("span.count", {}, number(waiting)));
  }));
  const tabs = found?.section.pages.filter((entry) => entry.tab) ?? [];
  const current = found?.entry.under ?? found?.entry.name;
  update(landmark("#tabs"), tabs.length > 1 && tabs.map(({ name, tab }) =>
    h("a", { href: link(name), "data-key": name, "aria-current": name === current && "page" }, tab)));
}
