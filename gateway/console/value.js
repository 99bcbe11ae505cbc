// Showing one of a workflow's values, however large it is.
import { html, link } from "./dom.js";
import { counted, shorten } from "./format.js";
import { indent } from "./json.js";

const ONE_LINE_MAX = 72;
const SHOWN_MAX = 20000;

/** @param {string} json */
function download(json) {
  const href = URL.createObjectURL(new Blob([json], { type: "application/json" }));
  html("a", { href, download: "value.json" }).click();
  URL.revokeObjectURL(href);
}

/** @param {string} json */
export function valueView(json) {
  const text = json.length <= ONE_LINE_MAX ? json : indent(json, SHOWN_MAX);
  const isCut = Math.max(json.length, text.length) > SHOWN_MAX;
  const offer = () => link(`Download all ${counted(json.length, "character")}`, () => download(json));
  return html(
    "div",
    {},
    isCut && html("p", { class: "muted" }, "This is only the start of the value. ", offer()),
    html("pre", { class: "value" }, shorten(text, SHOWN_MAX)),
  );
}

/**
 * One line, which opens to show the rest.
 * @param {string} json
 */
export function foldedValueView(json) {
  const start = html("code", {}, shorten(json, ONE_LINE_MAX));
  if (json.length <= ONE_LINE_MAX) return start;
  const details = html("details", {}, html("summary", {}, start));
  details.addEventListener("toggle", () => details.append(valueView(json)), { once: true });
  return details;
}
