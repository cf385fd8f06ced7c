// Confidence over time: a step at each entry, and decay between them.

import { h, svg } from "../../shared/dom.js";
import { verbOf } from "./evidence.js";

const DAY_MS = 86_400_000;
const SAMPLES = 24;
// With more steps than this, full-sized dots would hide the line.
const ROOMY_STEPS = 40;

/** @param {Hive.Step[]} events @param {number} halfLifeDays @param {number} width */
export function plot(events, halfLifeDays, width) {
  const [left, right, top, bottom] = [38, width - 12, 10, 150];
  let latest = 0;
  const steps = events.filter((event) => event.confidence != null)
    .map((event) => ({ ...event, confidence: event.confidence ?? 0, at: (latest = Math.max(latest, Date.parse(event.time))) }));
  if (!steps[0]) return null;
  // Whole minutes, so that the picture does not change with every redraw.
  const [start, end] = [steps[0].at, Math.ceil((Math.max(latest, Date.now()) + 1) / 60_000) * 60_000];
  const lowest = steps.some((step) => step.confidence < 0) ? -1 : 0;
  const x = (/** @type {number} */ at) => (left + 8 + ((right - left - 8) * (at - start)) / (end - start)).toFixed(1);
  const y = (/** @type {number} */ value) => (bottom - ((bottom - top) * (value - lowest)) / (1 - lowest)).toFixed(1);
  const points = steps.flatMap((step, number) => {
    const span = (steps[number + 1]?.at ?? end) - step.at;
    return Array.from({ length: SAMPLES + 1 }, (_, sample) => {
      const age = (span * sample) / SAMPLES;
      const decay = step.confidence > 0 ? 0.5 ** (age / DAY_MS / halfLifeDays) : 1;
      return `${x(step.at + age)},${y(step.confidence * decay)}`;
    });
  });
  const began = new Date(start).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });
  const label = `Confidence went ${steps.map((step) => step.confidence.toFixed(2)).slice(-8).join(", ")}`;
  return h("figure.plot", {}, svg("svg", { viewBox: `0 0 ${width} 174`, role: "img", "aria-label": label },
    [lowest, (lowest + 1) / 2, 1].map((level) => [
      svg("line", { x1: left, x2: right, y1: y(level), y2: y(level) }),
      svg("text", { x: left - 8, y: y(level), dy: 4, "text-anchor": "end" }, level.toFixed(1)),
    ]),
    svg("polygon", { points: `${x(start)},${y(0)} ${points.join(" ")} ${x(end)},${y(0)}` }),
    svg("polyline", { points: points.join(" ") }),
    steps.map((step) => svg("circle", { cx: x(step.at), cy: y(step.confidence), r: steps.length > ROOMY_STEPS ? 2 : 4 },
      svg("title", {}, `${verbOf(step)} by ${step.agent ?? "the owner"}: ${step.confidence.toFixed(2)}`))),
    svg("text", { x: left, y: 170 }, began),
    svg("text", { x: right, y: 170, "text-anchor": "end" }, "now")));
}
