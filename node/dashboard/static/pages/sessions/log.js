// What the activity log can and cannot know, in words.

import { empty } from "../../shared/parts.js";
import { named } from "../../shared/text.js";

export const DATE_AND_TIME = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });

/** @param {string} iso */
const dateAndTime = (iso) => DATE_AND_TIME.format(new Date(iso));

/** @param {Hive.LogSpan} log */
export function reach({ device_name, since, uses_since }) {
  const start = since ?? uses_since;
  const hasOlderUses = since && uses_since && uses_since < since;
  return [
    "This is from the activity log of ", named(device_name), start ? `, which goes back to ${dateAndTime(start)}` : ", which is empty",
    hasOlderUses && ` (for reports of use, to ${dateAndTime(uses_since)})`,
    ". What agents do on other devices is not known here.",
  ];
}

/** For a browser on another machine. @param {Hive.LogSpan} log */
export const withheld = ({ device_name }) =>
  empty("The activity log stays on its device",
    ["It has the start of your prompts, so a browser elsewhere is not given it. ",
      "Open the dashboard on ", named(device_name), " to see this page."],
    "hivenode ui");
