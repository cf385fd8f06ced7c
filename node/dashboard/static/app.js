// Starts the dashboard.

import { keepLive } from "./frame/live.js";
import { currentPage, route, settleAddress } from "./frame/router.js";

/** @param {KeyboardEvent} event */
function pressed(event) {
  const isTyping = event.target instanceof Element && event.target.closest("input:not([type=checkbox]), textarea, select, dialog");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const box = document.querySelector("main input[type=search]");
  if (event.key === "/" && box instanceof HTMLElement) {
    event.preventDefault();
    box.focus();
  } else {
    currentPage()?.onkey?.(event);
  }
}

history.scrollRestoration = "manual";
addEventListener("hashchange", route);
addEventListener("keydown", pressed);
// The place is saved before a link is followed, so that Back returns to it.
addEventListener("click", () => history.replaceState({ ...history.state, scroll: scrollY }, ""));
addEventListener("beforeunload", (event) => currentPage()?.hasUnsavedWork?.() && event.preventDefault());
await settleAddress();
void keepLive(route);
