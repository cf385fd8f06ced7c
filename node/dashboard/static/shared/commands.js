// Commands for a person to copy into a terminal, since the owner's key never enters the browser.

import { h } from "./dom.js";
import { short } from "./text.js";
import { toast } from "./toast.js";

/** A user's text as one word of a shell's command. @param {string} word */
export const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

/** The ids of the hives whose owner's key is on another device, by their names here. @type {Map<string, string>} */
let ownedElsewhere = new Map();

/** @param {Hive.HiveSummary[]} hives @returns Whether any command has changed. */
export function learnHives(hives) {
  const before = JSON.stringify([...ownedElsewhere]);
  ownedElsewhere = new Map(hives.filter((hive) => hive.id && !hive.has_owner_key).map(({ name, id }) => [name, short(id)]));
  return before !== JSON.stringify([...ownedElsewhere]);
}

/**
 * What an owner's command ends with, for something in that hive. On the owner's device the hive may have another name,
 * and this device's first hive may be a further one, so there only its id is sure to work.
 * @param {string} name
 */
export function hiveOption(name) {
  const hive = ownedElsewhere.get(name) ?? name;
  return hive === "first" ? "" : ` --hive ${quoted(hive)}`;
}

/** @param {string} text @param {Element} shown The element that shows the text. */
export async function copy(text, shown) {
  try {
    await navigator.clipboard.writeText(text);
    toast("Copied.");
  } catch {
    // A browser has no clipboard interface on a plain HTTP address of another machine, such as one on the tailnet.
    getSelection()?.selectAllChildren(shown);
    toast(document.execCommand("copy") ? "Copied." : "It is selected, for you to copy.");
  }
}

/** A browser would break a line after an option's dashes. @param {string} text */
const withWholeOptions = (text) => text.split(/(--[a-z-]{1,20})/).map((part, at) => (at % 2 ? h("span.option", {}, part) : part));

/** @param {string} text */
export function command(text) {
  const onclick = (/** @type {{currentTarget: Element}} */ { currentTarget }) =>
    copy(text, currentTarget.previousElementSibling ?? currentTarget);
  return h("div.command", { "data-key": text },
    h("code", {}, withWholeOptions(text)), h("button", { type: "button", onclick, "aria-label": `Copy ${text}` }, "Copy"));
}
