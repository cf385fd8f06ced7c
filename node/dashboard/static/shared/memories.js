// A memory, or anything else that a search can find, as a row of a list.

import { h, svg } from "./dom.js";
import { addressOf, wikiPageOf } from "./links.js";
import { badge, meta } from "./parts.js";
import { named, preview, spaced, when } from "./text.js";

const TAGS_SHOWN = 4;
const TERMS_SHOWN = 6;

/** @param {Hive.Memory} memory */
function kindOf(memory) {
  if (memory.source) return memory.source.kind === "conversation" ? "chat" : "file";
  return wikiPageOf(memory) ? "wiki" : spaced(memory.kind);
}

/** @param {Hive.Memory} memory */
export function confidence(memory) {
  if (memory.confidence == null) return h("div.score.kind", {}, kindOf(memory));
  const filled = svg("rect", { width: `${Math.round(Math.max(memory.confidence, 0) * 100)}%`, height: "100%" });
  return h("div.score", { title: "Confidence" }, memory.confidence.toFixed(2), svg("svg", { "aria-hidden": "true" }, filled));
}

/** @param {{project: string | null}} item */
export const projectOf = ({ project }) => (project ? named(project) : "global");

/** The first hive is not named, so nothing changes for someone who has only that. @param {{hive: string}} item */
export const hiveOf = ({ hive }) => hive !== "first" && (hive === "local" ? "this device only" : ["hive ", named(hive)]);

/** Where a passage is from. @param {Hive.SourceCitation} source */
export const citation = ({ kind, path, line, heading, agent, title }) =>
  kind === "conversation"
    ? [named(agent ?? "An agent"), title && [": ", named(title)]]
    : [named(`${path}${line ? `:${line}` : ""}`), heading && [" › ", named(heading.replaceAll(" > ", " › "))]];

/** A text with the words that matched a search marked. The node counts in code points. @param {Hive.Passage} passage */
function marked({ text, marks }) {
  const letters = [...text];
  const edges = [0, ...marks.flat(), letters.length];
  const pieces = edges.slice(1).map((end, at) => letters.slice(edges[at], end).join(""));
  return h("div.clamp", { dir: "auto" }, pieces.map((piece, at) => (at % 2 ? h("mark", {}, piece) : piece)));
}

/** The node joins a passage's lines, and joined lines that run from right to left would change places. @param {Hive.Memory} memory */
const gist = ({ text, passage }) =>
  passage?.marks.length && !(text.includes("\n") && /[\u0590-\u08ff]/.test(text)) ? marked(passage) : preview(text);

/** @param {Hive.ScoreParts} score */
function scoreLine(score) {
  const factors = { confidence: score.confidence_factor, use: score.use_factor, "changed code": score.anchor_factor };
  const applied = Object.entries(factors).flatMap(([name, factor]) => (factor === 1 ? [] : ` × ${name} ${factor.toFixed(2)}`));
  return meta(
    `score ${score.total.toFixed(2)} = relevance ${score.relevance.toFixed(2)}${applied.join("")}`,
    score.similarity != null && `meaning ${score.similarity.toFixed(2)}`,
    ...score.terms.slice(0, TERMS_SHOWN).map((each) => [named(each.term), ` ${each.score.toFixed(2)}`]));
}

/** @param {Hive.Memory} memory */
const detailsOf = (memory) => meta(
  // Whether a handoff still counts depends on later ones, which its own page shows.
  !(memory.kind === "handoff" && memory.state === "active") && badge(memory.state), memory.pinned && badge("pinned"), memory.stale && badge("stale"),
  memory.related.some((other) => other.relation === "conflicts") && badge("may_conflict"),
  memory.confidence != null && spaced(memory.kind), projectOf(memory), hiveOf(memory),
  ...memory.tags.slice(0, TAGS_SHOWN).map((tag) => named(`#${tag}`)),
  memory.anchors[0] && h("code", {}, named(memory.anchors[0].path)),
  restatementsOf(memory), when(memory.created));

/** @param {Hive.Memory} memory */
function restatementsOf({ related }) {
  const count = related.filter((other) => other.relation === "same").length;
  return count > 0 && `said in ${count + 1} ways`;
}

/** @param {Hive.Memory} memory */
export const memoryRow = (memory) =>
  h("a.row", { href: addressOf(memory), "data-key": memory.id },
    confidence(memory),
    h("div", {},
      memory.name && h("strong", {}, named(memory.name)),
      gist(memory),
      memory.source ? meta(citation(memory.source), memory.project && projectOf(memory), when(memory.created)) : detailsOf(memory),
      memory.score && scoreLine(memory.score)));

/** @param {Hive.Memory[]} memories */
export const memoryRows = (memories) => h("div.rows", {}, memories.map(memoryRow));
