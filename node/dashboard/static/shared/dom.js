// Builds elements. Stored text only ever becomes text nodes, and the page's policy forbids any other way.

/** @typedef {Node | string | false | null | undefined | 0 | Child[]} Child */
/** @typedef {string | number | boolean | null | undefined | ((event: any) => unknown)} Attribute */
/** @typedef {Record<string, Attribute>} Attributes */

/**
 * The names of each element's handlers, such as `onclick`, so that a patch can replace them.
 * @type {WeakMap<Node, string[]>}
 */
export const handlerNames = new WeakMap();

/**
 * @template {Element} Filled
 * @param {Filled} element @param {Attributes} attributes @param {Child} children
 */
export function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      Reflect.set(element, name, value);
      handlerNames.set(element, [...(handlerNames.get(element) ?? []), name]);
    } else if (value !== false && value != null) {
      element.setAttribute(name, value === true ? "" : `${value}`);
    }
  }
  append(element, children);
  return element;
}

/** @param {Element} element @param {Child} child */
function append(element, child) {
  if (Array.isArray(child)) for (const each of child) append(element, each);
  else if (child) element.append(child);
}

/**
 * Makes an element, as in `h("a.chip", {href}, "text")`. Children that are false, null, 0 or empty are left out.
 * @template {string} Selector
 * @param {Selector} selector @param {Attributes} [attributes] @param {...Child} children
 * @returns {ElementOf<Selector>}
 */
export function h(selector, attributes = {}, ...children) {
  const [tag = "div", ...classes] = selector.split(".");
  const element = fill(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
  return /** @type {ElementOf<Selector>} */ (element);
}

/** @param {string} tag @param {Attributes} [attributes] @param {...Child} children */
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** An element that `index.html` has. @param {string} selector */
export const landmark = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** The fields of a form that are not blank. @param {HTMLFormElement} form @returns {Record<string, string>} */
export const filledIn = (form) =>
  Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, `${value}`]).filter(([, value]) => value?.trim()));
