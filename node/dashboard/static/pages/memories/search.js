// The search page.

import { call } from "../../shared/api.js";
import { filledIn, h } from "../../shared/dom.js";
import { memoryRows } from "../../shared/memories.js";
import { empty, more, option } from "../../shared/parts.js";
import { counted, spaced } from "../../shared/text.js";
import { remember } from "./forms.js";

const KINDS = "fact preference decision dead_end idea instruction artifact task note handoff proposal".split(" ");
const STATES = "corroborated asserted active contested ungrounded held superseded refuted expired upcoming closed".split(" ");
const STEP = 30;

/** @type {OpenPage} */
export function open({ asked, redraw, setAddress }) {
  /** @param {string} name @param {string} label @param {...import('../../shared/dom.js').Child} options */
  const select = (name, label, ...options) => h("select", { name, "aria-label": label }, options);
  const projects = select("project", "Project", option("", "All projects"), asked.project && option(asked.project, asked.project, asked.project));
  /** @type {string[]} */
  let names = [];
  let limit = history.state?.limit ?? STEP;
  let timer = 0;
  const given = () => filledIn(form);

  function changed() {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (!form.isConnected) return;
      limit = STEP;
      setAddress(given());
      redraw();
    }, 120);
  }

  /** @type {HTMLFormElement} */
  const form = h("form.filters", { role: "search", oninput: changed, onsubmit: (/** @type {Event} */ event) => event.preventDefault() },
    h("input", { type: "search", name: "query", value: asked.query, placeholder: "Search what the agents know  ( / )", "aria-label": "Search", autocomplete: "off" }),
    projects,
    select("kind", "Kind", option("", "All kinds"), KINDS.map((kind) => option(kind, spaced(kind), asked.kind))),
    select("state", "State", option("", "Live"), option("all", "Every state", asked.state), STATES.map((state) => option(state, spaced(state), asked.state))),
    h("button.primary", { type: "button", onclick: () => remember(given().project, names) }, "Remember"));

  async function load() {
    const fields = given();
    const [found, listed] = await Promise.all([call("search", { ...fields, limit }), call("project_list", {})]);
    names = listed.projects.map((project) => project.name);
    const shown = new Set([...projects.options].map((each) => each.value));
    projects.append(...names.filter((name) => !shown.has(name)).map((name) => option(name, name)));
    if (!found.results.length) {
      return Object.keys(fields).length
        ? empty("Nothing matches", "Try fewer words, another project, or every state.")
        : empty("No live memories yet", "Press Remember, or connect an agent so that it saves what it learns. Ideas and held writes are under Every state.", "hivenode setup");
    }
    const total = counted(found.results.length + found.omitted, "memory", "memories");
    const showMore = () => {
      limit += 2 * STEP;
      history.replaceState({ limit }, "");
      redraw();
    };
    return [
      h("p.quiet", {}, fields.query ? `${total}, best match first` : `${total}, newest first`),
      memoryRows(found.results),
      found.omitted && found.results.length === limit ? h("button", { onclick: showMore }, "Show more") : more(found.omitted),
    ];
  }

  return { title: "Memories", fixed: form, load };
}
