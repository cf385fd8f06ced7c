// Opens the page that the address names, and redraws it. `types.d.ts` says what a page is.

import { isRefusal, Refusal, signIn } from "../shared/api.js";
import { closeDialogs } from "../shared/dialogs.js";
import { h, landmark } from "../shared/dom.js";
import { currentAddress, link } from "../shared/links.js";
import { empty } from "../shared/parts.js";
import { update } from "../shared/patch.js";
import { sentence } from "../shared/text.js";
import { drawNavigation } from "./navigation.js";
import { findPage } from "./sections.js";

/** @typedef {{page: Page, address: string, fixed: HTMLElement, region: HTMLElement, started: number, drawn: number}} Opened */

/** @type {Opened | null} */
let current = null;
let routings = 0;

export const currentPage = () => current?.page;

/** @param {unknown} error */
function trouble(error) {
  if (!(error instanceof Refusal)) {
    reportError(error);
    return empty("This page has a fault", "Reload it. If that does not help, the hivenode command shows the same things.");
  }
  if (error.code === "unauthorized") {
    return empty("Sign in from a terminal", "A link works once, and a restart of the node signs you out.", "hivenode ui");
  }
  const titles = new Map([["forgotten", "This is gone"], ["not_found", "This was not found"], ["offline", "No answer"]]);
  return empty(titles.get(error.code) ?? "This cannot be shown", sentence(error.message));
}

export async function redraw() {
  const opened = current;
  if (!opened) return;
  const turn = ++opened.started;
  let content;
  let failure;
  try {
    content = await opened.page.load();
  } catch (error) {
    // What was last seen is of more use than an error, and the banner says that the node is away.
    if (isRefusal(error, "offline") && opened.drawn) return;
    [content, failure] = [h("div.trouble", {}, trouble(error)), error];
  }
  if (turn < opened.drawn) return;
  opened.drawn = turn;
  opened.fixed.hidden = isRefusal(failure, "unauthorized", "forgotten");
  update(opened.region, content);
}

/** @param {string} name @param {Record<string, string>} asked @returns {Promise<Page>} */
async function openPage(name, asked) {
  const entry = findPage(name)?.entry;
  if (!entry) return { title: "Not found", load: async () => empty("There is no such page", "Choose a section above.") };
  /** @type {Visit["setAddress"]} */
  function setAddress(fields) {
    history.replaceState(history.state, "", link(name, fields));
    if (current) current.address = location.hash;
  }
  const script = await entry.script().catch(() => null);
  if (script) return script.open({ asked, redraw, setAddress });
  // A browser does not try a script again once it has failed to load.
  const reload = h("button", { onclick: () => location.reload() }, "Reload");
  return { title: "No answer", load: async () => empty("The node did not send this page", reload) };
}

/** Signs in if the address has a code, and leads the addresses of release 0.1.0 to today's pages. */
export async function settleAddress() {
  const code = /^#code=(.*)/.exec(location.hash)?.[1];
  if (code) {
    history.replaceState(null, "", link(""));
    // If it fails, the first page says how to sign in.
    await signIn(code).catch(() => {});
  }
  const { page, fields } = currentAddress();
  if (page === "review") history.replaceState(null, "", link("inbox"));
  if (!page && Object.keys(fields).length) history.replaceState(null, "", link("memories", fields));
}

export async function route() {
  if (current?.page.hasUnsavedWork?.() && !confirm("Leave this page, and lose what you have not saved?")) {
    history.pushState(null, "", current.address);
    return;
  }
  const [turn, main, isFirst] = [++routings, landmark("main"), routings === 1];
  const region = h("div", {}, h("p.loading", {}, "Loading…"));
  current = null;
  closeDialogs();
  main.replaceChildren(region);
  await settleAddress();
  drawNavigation();
  const { page: name, fields } = currentAddress();
  const page = await openPage(name, fields);
  if (turn !== routings) return;
  current = { page, address: location.hash, fixed: h("div", {}, page.fixed), region, started: 0, drawn: 0 };
  document.title = `${page.title} · hivenode`;
  main.prepend(current.fixed);
  if (!isFirst) main.focus({ preventScroll: true });
  await redraw();
  if (turn === routings) scrollTo(0, history.state?.scroll ?? 0);
}
