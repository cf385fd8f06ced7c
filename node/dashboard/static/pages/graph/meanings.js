// The graph's nodes and edges in words.

import { number, spaced } from "../../shared/text.js";

/** What each kind of edge says when it is read from its source, and from its target. */
const MEANINGS = new Map([
  ["about", ["is about", "is the subject of"]],
  ["mentions", ["mentions", "is mentioned in"]],
  ["tagged", ["is tagged", "is a tag of"]],
  ["anchored", ["is anchored to", "anchors"]],
  ["links", ["links to", "is linked from"]],
  ["replaces", ["replaces", "is replaced by"]],
  ["informed_by", ["drew on", "informed"]],
  ["instead", ["gave way to", "was chosen over"]],
  ["same", ["restates", "restates"]],
  // The edge does not say whether someone stated the conflict, or the node only suspects it.
  ["conflicts", ["may contradict", "may contradict"]],
  ["supports", ["supports", "is supported by"]],
  ["extends", ["extends", "is extended by"]],
]);
const PLURALS = new Map([["entity", "names"], ["note", "notes and pages"]]);

/**
 * What an edge says, read from one of its ends. A tool's edge has the tool's own word.
 * @param {Hive.GraphEdge} edge @param {string} from
 */
export const meaning = ({ kind, source }, from) => (MEANINGS.get(kind) ?? [kind, `${kind} from`])[source === from ? 0 : 1] ?? kind;

/** @param {Hive.GraphEdge[]} edges @param {string} from */
export const meanings = (edges, from) => [...new Set(edges.map((edge) => meaning(edge, from)))].join(", ");

/** @param {Hive.GraphEdge[]} edges @param {Hive.GraphNode} one @param {Hive.GraphNode} other */
export const between = (edges, one, other) =>
  edges.filter(({ source, target }) => (source === one.id && target === other.id) || (source === other.id && target === one.id));

/** Whether it is a name, a tag or a file, and not something that was written. @param {Hive.GraphNode} node */
export const isLabel = (node) => node.state == null;

/** @param {Hive.GraphNode} node */
export const kindOf = ({ kind }) => (kind === "entity" ? "name" : kind === "page" ? "wiki page" : spaced(kind));

/** @param {string} kind */
export const plural = (kind) => PLURALS.get(kind) ?? `${spaced(kind)}s`;

/** @param {Hive.GraphNode} node */
export const nameOf = ({ kind, name }) => (kind === "page" ? name.replace(/^wiki\//, "") : name || "(no text)");

/** A state that a reader should know of. @param {Hive.GraphNode} node */
export const unusualState = ({ state }) => (state && !["asserted", "corroborated", "active"].includes(state) ? state : null);

/**
 * How many memories have a name, a tag or a file. A name's are counted by its words, so there may be fewer.
 * @param {Hive.GraphNode} node
 */
export const sizeOf = (node) =>
  isLabel(node) && node.degree > 1 && `${node.kind === "entity" ? "up to " : ""}${number(node.degree)} links`;
