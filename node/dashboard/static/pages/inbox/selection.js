// The verdicts that a person has chosen, and the one command with which the owner signs them.
//
// They are kept while the tab is open, across pages and groups, and each goes when its item is settled.

import { copy } from "../../shared/commands.js";
import { h, landmark } from "../../shared/dom.js";
import { counted, number } from "../../shared/text.js";

/** @typedef {"approve" | "reject" | "admit" | "refuse"} Verdict */

/** @type {Verdict[]} */
const VERDICTS = ["approve", "reject", "admit", "refuse"];
// The node takes this many ids in one request.
const MOST_CHOSEN = 1_000;
const ID_DIGITS = 12;

/** By the item's id. @type {Map<string, Verdict>} */
const chosen = new Map(JSON.parse(sessionStorage.inboxVerdicts ?? "[]"));

const save = () => (sessionStorage.inboxVerdicts = JSON.stringify([...chosen]));

export const chosenIds = () => [...chosen.keys()];

/** @param {Hive.InboxItem} item */
export const verdictOn = (item) => chosen.get(item.id);

/** @param {Hive.InboxItem} item @param {Verdict} verdict */
export function choose(item, verdict) {
  if (chosen.size < MOST_CHOSEN || chosen.has(item.id)) chosen.set(item.id, verdict);
  save();
}

/** @param {string[]} ids */
export function unchoose(ids) {
  for (const id of ids) chosen.delete(id);
  save();
}

/** The yes and the no that the owner can give to an item, if it is the owner's to settle. @param {Hive.InboxItem} item @returns {Verdict[]} */
export function verdictsFor({ group, reason }) {
  if (group === "joins") return ["admit", "refuse"];
  return ["disputes", "held", "patterns"].includes(group) && reason !== "mined_proposal" ? ["approve", "reject"] : [];
}

/** @param {Verdict} verdict */
const idsWith = (verdict) => chosenIds().filter((id) => chosen.get(id) === verdict);

/** It holds only ids, so it needs no quoting, and means the same on every device. */
function commandText() {
  const options = VERDICTS.filter((verdict) => idsWith(verdict).length).map((verdict) =>
    `--${verdict} ${idsWith(verdict).map((id) => (id.includes(":") ? id : id.slice(0, ID_DIGITS))).join(",")}`);
  return `hivenode owner settle ${options.join(" ")}`;
}

export const copyCommand = () => chosen.size && copy(commandText(), landmark(".inbox-selection code"));

/** The bar that shows the command. @param {() => void} changed */
export function selectionBar(changed) {
  if (!chosen.size) return null;
  const counts = VERDICTS.filter((verdict) => idsWith(verdict).length).map((verdict) => `${verdict} ${number(idsWith(verdict).length)}`);
  function clear() {
    unchoose(chosenIds());
    changed();
  }
  return h("section.inbox-selection", { "data-key": "selection", "aria-label": "Selected verdicts" },
    h("p", { role: "status" },
      h("strong", {}, `${counted(chosen.size, "item")} selected: ${counts.join(", ")}. `),
      chosen.size === MOST_CHOSEN && "One command takes no more. ",
      h("span.quiet", {}, "Nothing changes until you run this on the device that has the owner key.")),
    h("div.inbox-command", {},
      h("code", {}, commandText()),
      h("button.primary", { onclick: copyCommand, "aria-keyshortcuts": "c" }, "Copy command", h("kbd", { "aria-hidden": "true" }, "c")),
      h("button", { onclick: clear }, "Clear")));
}
