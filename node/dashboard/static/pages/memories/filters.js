// The search form, and the request that its fields make. The address has the same fields.

import { h } from "../../shared/dom.js";
import { field, option } from "../../shared/parts.js";
import { spaced } from "../../shared/text.js";
import { checkbox, timeInput, universalTime } from "./lifetime.js";

/** @typedef {Record<string, string | undefined>} Fields */

const KINDS = "fact preference decision dead_end idea instruction artifact task note handoff proposal".split(" ");
const STATES = "corroborated asserted active contested ungrounded held superseded refuted expired upcoming closed".split(" ");
export const ORDERS = new Map([
  ["recency", "newest first"],
  ["confidence", "most confident first"],
  ["importance", "most important first"],
  ["utility", "most useful to decisions first"],
]);
const IN_SIGHT = ["query", "project", "kind", "state"];
const FOR_SOURCES_TOO = ["query", "project", "global", "explain"];

/** The filters that are set behind "More filters". @param {Fields} fields */
export const foldedFilters = (fields) => Object.entries(fields).filter(([name]) => !IN_SIGHT.includes(name));

/** Whether passages could match as well, which have no kind, state or tags. @param {Fields} fields */
export const suitsSources = (fields) => Object.keys(fields).every((name) => FOR_SOURCES_TOO.includes(name));

/**
 * A menu. Projects and hives are offered later, so those menus start with whatever the address asks for.
 * @param {string} name @param {string | undefined} chosen @param {[string, string][]} choices @param {string} [label]
 */
function menu(name, chosen, choices, label) {
  const extra = chosen && (name === "project" || name === "hive") && option(chosen, chosen, chosen);
  return h("select", { name, "aria-label": label }, choices.map(([value, text]) => option(value, text, chosen)), extra);
}

/** @param {string[]} names @returns {[string, string][]} */
const choicesOf = (names) => names.map((name) => [name, spaced(name)]);

/** @param {Fields} asked */
export const mainFilters = (asked) => [
  h("input", {
    type: "search", name: "query", value: asked.query, "aria-label": "Search", autocomplete: "off", dir: "auto",
    placeholder: 'Words, "a phrase", -not, or an id  ( / )',
  }),
  menu("project", asked.project, [["", "All projects"]], "Project"),
  menu("kind", asked.kind, [["", "All kinds"], ...choicesOf(KINDS)], "Kind"),
  menu("state", asked.state, [["", "Live"], ["all", "Every state"], ...choicesOf(STATES)], "State"),
];

/** @param {Fields} asked */
export function furtherFilters(asked) {
  /** @param {string} label @param {string} name @param {import("../../shared/dom.js").Attributes} attributes */
  const input = (label, name, attributes) =>
    field(label, h("input", { name, value: asked[name], autocomplete: "off", ...attributes }));
  const scope = asked.collection || asked.path ? "sources" : asked.scope;
  return h("div.memory-grid", {},
    field("Look in",
      menu("scope", scope, [["", "Everything"], ["memory", "Memories only"], ["sources", "Folders and conversations"]])),
    h("fieldset", { name: "for-memories" },
      field("Hive", menu("hive", asked.hive, [["", "All hives"]])),
      field("Order", menu("sort", asked.sort, [["", "best match first"], ...ORDERS])),
      input("Tags", "tag", { placeholder: "db, ci" }),
      input("Entities", "entity", { placeholder: "postgres" }),
      input("Agent", "agent", { placeholder: "codex" }),
      input("File or folder in the code", "file", { placeholder: "src/db" }),
      input("Slot", "key", { placeholder: "staging/db/port" }),
      input("Written since", "since", { type: "date" }),
      input("Written until", "until", { type: "date" }),
      field("As the hive stood at", timeInput("as_of", asked.as_of)),
      field("What holds at", timeInput("valid_at", asked.valid_at)),
      input("Least confidence", "min_confidence", { type: "number", min: -1, max: 1, step: 0.05, placeholder: "0.6" }),
      input("Expression", "where", { placeholder: "(tag:db OR agent:codex) AND NOT kind:idea" })),
    h("fieldset", { name: "for-sources" },
      input("Collection", "collection", { placeholder: "runbooks" }),
      input("Path in a followed folder", "path", { placeholder: "runbooks/*.md" })),
    h("div.memory-checks", {},
      checkbox("global", "Only what has no project", Boolean(asked.global)),
      checkbox("explain", "Explain each score", Boolean(asked.explain))));
}

/**
 * Switches off the controls that do not apply to what is searched, which leaves them out of the form's fields.
 * @param {HTMLFormElement} form
 */
export function fitToScope(form) {
  const isSources = new FormData(form).get("scope") === "sources";
  for (const name of ["kind", "state", "for-memories", "for-sources"]) {
    form.querySelector(`[name=${name}]`)?.toggleAttribute("disabled", isSources !== (name === "for-sources"));
  }
}

/**
 * Gives a menu the choices that it lacks. It keeps its own, since one may be chosen.
 * @param {HTMLFormElement} form @param {string} name @param {string[]} values
 */
export function offer(form, name, values) {
  const select = /** @type {HTMLSelectElement} */ (form.elements.namedItem(name));
  const known = new Set([...select.options].map((each) => each.value));
  select.append(...values.filter((value) => !known.has(value)).map((value) => option(value, value)));
}

/** A value in a `where` expression. Only a bare one can be a prefix. @param {string} value */
function literal(value) {
  if (/^[\w./-]+\*$/.test(value)) return value;
  return value.includes('"') ? `'${value}'` : `"${value}"`;
}

/** @param {Fields} fields */
function expression({ agent, file, since, until, where }) {
  const clauses = [
    agent && `agent:${literal(agent.trim())}`,
    file && `path:${literal(file.trim())}`,
    (since || until) && `created:[${since ?? ""} TO ${until ?? ""}]`,
  ].filter(Boolean);
  return (clauses.length && where ? [...clauses, `(${where})`].join(" AND ") : clauses.join(" AND ") || where) || undefined;
}

/** @param {string} [typed] */
const listed = (typed = "") => typed.split(",").map((name) => name.trim()).filter(Boolean);

/** The node checks every value, since an address can have anything in it. @param {Fields} fields */
export function requestFor(fields) {
  const { query, kind, state, hive, sort, key, collection, path, as_of, valid_at, min_confidence } = fields;
  return /** @type {Hive.Search} */ ({
    query, kind, state, hive, sort, key, collection, path,
    scope: fields.scope === "sources" ? "sources" : "memory",
    project: fields.global ? undefined : fields.project,
    global: Boolean(fields.global),
    tags: listed(fields.tag),
    entities: listed(fields.entity),
    where: expression(fields),
    min_confidence: min_confidence && Number(min_confidence),
    as_of: as_of && universalTime(as_of),
    valid_at: valid_at && universalTime(valid_at),
    explain: Boolean(fields.explain),
    passages: true,
  });
}
