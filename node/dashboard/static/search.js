// The search page. A page is `{title, fixed, load}`: `fixed` stays, and `load` gives what is redrawn on a change.

import { call } from "./api.js";
import { h, link } from "./dom.js";
import { remember } from "./forms.js";
import { counted, empty, memoryRows, more, spaced } from "./parts.js";

const KINDS = "fact preference decision dead_end idea instruction artifact task note handoff proposal".split(" ");
const STATES = "corroborated asserted active contested ungrounded held superseded refuted expired upcoming closed".split(" ");
const STEP = 30;

const option = (value, label, chosen) => h("option", { value, selected: value === chosen }, label ?? spaced(value));

export function search(asked, redraw) {
  const select = (name, label, ...options) => h("select", { name, "aria-label": label }, options);
  const projects = select("project", "Project", option("", "All projects"), asked.project && option(asked.project, asked.project, asked.project));
  let names = [];
  let limit = history.state?.limit ?? STEP;
  let timer;
  const given = () => Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));

  function changed() {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (!form.isConnected) return;
      limit = STEP;
      history.replaceState(null, "", link("", given()));
      redraw();
    }, 120);
  }

  const form = h("form.filters", { role: "search", oninput: changed, onsubmit: (event) => event.preventDefault() },
    h("input", { type: "search", name: "query", value: asked.query, placeholder: "Search what the agents know  ( / )", "aria-label": "Search", autocomplete: "off" }),
    projects,
    select("kind", "Kind", option("", "All kinds"), KINDS.map((kind) => option(kind, null, asked.kind))),
    select("state", "State", option("", "Live"), option("all", "Every state", asked.state), STATES.map((state) => option(state, null, asked.state))),
    h("button.primary", { type: "button", onclick: () => remember(given().project, names) }, "Remember"));

  async function load() {
    const fields = given();
    const [found, listed] = await Promise.all([call("search", { ...fields, limit }), call("project_list")]);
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
      found.omitted && found.results.length === limit ? h("button.wide", { onclick: showMore }, "Show more") : more(found.omitted),
    ];
  }

  return { title: "Memories", fixed: form, load };
}
