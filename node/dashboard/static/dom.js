// Building the page. Stored text only ever becomes text nodes, and the policy forbids any other way.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...[children].flat(Infinity).filter((child) => child));
  return element;
}

/** `h("a.chip", {href}, "text")`. Children that are false, null, 0 or empty are left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
}

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Replaces a region's content if it has changed, and keeps the keyboard's place in it. */
export function update(region, ...content) {
  const next = fill(region.cloneNode(false), {}, content);
  if (next.isEqualNode(region)) return;
  const stops = () => [...region.querySelectorAll("a, button")];
  const focused = document.activeElement;
  const place = stops().indexOf(focused);
  region.replaceChildren(...next.childNodes);
  if (place < 0) return;
  const same = stops().find((stop) => stop.href && stop.href === focused.href);
  (same ?? stops()[place])?.focus({ preventScroll: true });
}

let toastTimer;
export function toast(message) {
  const region = document.getElementById("toast");
  region.textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => region.replaceChildren(), 6000);
}

export function link(page, fields = {}) {
  const query = new URLSearchParams(Object.entries(fields).filter(([, value]) => value)).toString();
  return `#/${page}${query && `?${query}`}`;
}
