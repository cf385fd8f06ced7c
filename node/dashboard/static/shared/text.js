// Words, numbers and times as a person reads them.

import { h } from "./dom.js";

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNIT_SECONDS = [["year", 31_536_000], ["month", 2_592_000], ["day", 86_400], ["hour", 3_600], ["minute", 60]];
const PREVIEW_CHARS = 600;
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

/** @param {string} id */
export const short = (id) => id.slice(0, 10);

/** @param {string} name */
export const spaced = (name) => name.replaceAll("_", " ");

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/** @param {number} count @param {string} one */
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

/** A user's text. Each of its lines takes its own direction, and none affects its neighbours. @param {string} text */
export const prose = (text) => h("span.prose", {}, text);

/** A user's name for something, which cannot reorder the sentence around it. @param {string} text */
export const named = (text) => h("bdi", {}, text);

/** An agent and its device. @param {{agent: string | null, device_name: string | null}} voice */
export const byWhom = ({ agent, device_name }) => [agent ? named(agent) : "the owner", device_name && [" on ", named(device_name)]];

/** The first three lines' worth of a user's text. Its lines keep their order, whichever way each runs. @param {string} text */
export const preview = (text) =>
  h("div.clamp", {}, text.slice(0, PREVIEW_CHARS).trim().split(/\s*\n\s*/).map((line, at) => [at > 0 && " ", named(line)]));

/** One of the node's messages as a sentence, with what it has in backticks as code. @param {string} message */
export function sentence(message) {
  // A first word with a digit or a sign in it is a name or an id, whose case matters.
  const opened = /^[a-z]+[ ,]/.test(message) ? message.charAt(0).toUpperCase() + message.slice(1) : message;
  const closed = /[.!?]$/.test(opened) ? opened : `${opened}.`;
  return closed.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));
}

/** @param {string} iso */
export function when(iso) {
  const date = new Date(iso);
  const seconds = (date.getTime() - Date.now()) / 1000;
  const [unit, size = 1] = UNIT_SECONDS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
  const soon = seconds > 5 ? "within a minute" : "just now";
  return h("time", { datetime: iso, title: date.toLocaleString() }, unit ? relative.format(Math.round(seconds / size), unit) : soon);
}
