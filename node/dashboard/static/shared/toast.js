// A short message that goes away by itself. What a person must act on belongs in the page or a dialog.

import { landmark } from "./dom.js";
import { update } from "./patch.js";

const SHOWN_MS = 6_000;
let timer = 0;

/** @param {...import("./dom.js").Child} message */
export function toast(...message) {
  update(landmark("#toast"), message);
  clearTimeout(timer);
  timer = setTimeout(() => update(landmark("#toast")), SHOWN_MS);
}
