// The controls for when a memory holds, and how fast it fades.

import { h } from "../../shared/dom.js";
import { field } from "../../shared/parts.js";

/** A time as a `datetime-local` control has it: in the browser's zone, to the minute. @param {string | null | undefined} iso */
function localTime(iso) {
  const date = new Date(iso ?? "");
  if (Number.isNaN(date.getTime())) return "";
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** The node may be in another zone, so it is given none of the browser's local times. @param {string} local */
export const universalTime = (local) => new Date(local).toISOString();

/** @param {string} name @param {string | null | undefined} iso */
export const timeInput = (name, iso) => h("input", { type: "datetime-local", name, value: localTime(iso), max: "9998-12-31T23:59" });

/** @param {string} name @param {string} label @param {boolean} checked */
export const checkbox = (name, label, checked) => h("label.memory-check", {}, h("input", { type: "checkbox", name, checked }), label);

/** @param {Hive.Memory | null} memory The one that is being corrected. */
export const lifetimeControls = (memory) => [
  h("div.pair", {},
    field("Holds from", timeInput("valid_from", memory?.valid_from)),
    field("Holds until", timeInput("valid_until", memory?.valid_until))),
  checkbox("volatile", "It soon goes out of date", memory?.volatile ?? false),
];

/**
 * Only what the person changed, since the node keeps the rest exactly. An empty time removes a bound.
 * @param {Record<string, string>} fields @param {Hive.Memory | null} memory
 */
export function lifetimeGiven(fields, memory) {
  /** @param {"valid_from" | "valid_until"} name */
  function changed(name) {
    const given = fields[name] ?? "";
    return given === localTime(memory?.[name]) ? undefined : given && universalTime(given);
  }
  const volatile = "volatile" in fields;
  return {
    valid_from: changed("valid_from"),
    valid_until: changed("valid_until"),
    volatile: volatile === (memory?.volatile ?? false) ? undefined : volatile,
  };
}
