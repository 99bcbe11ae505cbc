// Making elements. A string always becomes a text node, which is what keeps a tenant's text from being markup.

/** @typedef {Node | string | false | null | undefined} Child An absent child is left out. */
/** @typedef {Record<string, string | number | boolean>} Attributes */

const PAGE_LENGTH = 100;

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const fieldById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * Replaces what an element holds.
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  return element;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => HTMLElement} */
export const html = (tag, attributes = {}, ...children) =>
  fill(setAttributes(document.createElement(tag), attributes), ...children);

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes = {}, ...children) =>
  fill(setAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);

/** @param {string} text */
export const note = (text) => html("p", { class: "note" }, text);

/**
 * A button that looks like a link.
 * @param {string} text
 * @param {() => void} act
 * @param {Attributes} attributes
 */
export function link(text, act, attributes = {}) {
  const button = html("button", { type: "button", class: "link", ...attributes }, text);
  button.addEventListener("click", act);
  return button;
}

/**
 * @param {string} name What a screen reader calls it.
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(name, headings, rows) {
  return html(
    "table",
    { "aria-label": name },
    html("thead", {}, html("tr", {}, ...headings.map((heading) => html("th", { scope: "col" }, heading)))),
    html("tbody", {}, ...rows.map((cells) => html("tr", {}, ...cells.map((cell) => html("td", {}, cell))))),
  );
}

/**
 * Shows a list a page at a time, so that its length does not matter.
 * @template T
 * @param {T[]} items
 * @param {(page: T[], first: number) => Node} render
 */
export function paged(items, render) {
  if (items.length <= PAGE_LENGTH) return render(items, 0);
  const body = html("div");
  const range = html("span", { role: "status", class: "muted" });
  const last = items.length - 1 - ((items.length - 1) % PAGE_LENGTH);
  let first = 0;
  /** @param {number} wanted */
  const turnTo = (wanted) => {
    first = Math.min(Math.max(wanted, 0), last);
    const page = items.slice(first, first + PAGE_LENGTH);
    fill(range, `${first + 1}–${first + page.length} of ${items.length}`);
    fill(body, render(page, first));
  };
  turnTo(0);
  const turners = [
    link("First", () => turnTo(0)),
    link("Previous", () => turnTo(first - PAGE_LENGTH)),
    link("Next", () => turnTo(first + PAGE_LENGTH)),
    link("Last", () => turnTo(last)),
  ];
  return html("div", {}, html("div", { class: "bar pager" }, ...turners, range), body);
}
