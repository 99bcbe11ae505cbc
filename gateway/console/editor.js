// The workflow's text area: its line numbers, and taking the cursor to a place in it.
import { byId, fill, link } from "./dom.js";

/**
 * A place in a source, as the service gives it.
 * @typedef {object} Place
 * @property {string} [file]
 * @property {number} [lineno]
 * @property {number} [col_start] In code points, from 0.
 * @property {number} [col_end]
 */

/** What the service calls the source that we send. */
const OUR_FILE = "<code>";

const area = /** @type {HTMLTextAreaElement} */ (byId("code"));
let lineCount = 0;

const lineHeight = () => parseFloat(getComputedStyle(area).lineHeight);

/** Only the numbers in view exist. */
function drawNumbers() {
  const height = lineHeight();
  const first = Math.floor(Math.max(area.scrollTop, 0) / height);
  const length = Math.min(Math.ceil(area.clientHeight / height) + 1, lineCount - first);
  const numbers = fill(byId("line-numbers"), Array.from({ length }, (_, index) => first + index + 1).join("\n"));
  numbers.style.translate = `0 ${first * height - area.scrollTop}px`;
}

function countLines() {
  lineCount = area.value.split("\n").length;
  byId("gutter").style.setProperty("--digits", String(Math.max(String(lineCount).length, 2)));
  drawNumbers();
}

/** @param {Place} place */
export const isInEditor = ({ file = OUR_FILE, lineno }) => file === OUR_FILE && Boolean(lineno);

/** @param {Place} place */
export const nameOfPlace = ({ file = OUR_FILE, lineno }) =>
  [file !== OUR_FILE && file, lineno && `line ${lineno}`].filter(Boolean).join(", ");

/**
 * Selects the place's columns, or puts the cursor at the start of its line's text.
 * @param {Place} place
 */
export function goTo({ lineno = 1, col_start, col_end }) {
  const lines = area.value.split("\n", lineno);
  const whole = lines.pop() ?? "";
  const line = lines.length ? whole : whole.replace(/^\ufeff/, ""); // Columns do not count a byte order mark.
  const start = lines.reduce((sum, before) => sum + before.length + 1, whole.length - line.length);
  /** @param {number} column */
  const offsetOf = (column) => start + Array.from(line).slice(0, column).join("").length;
  const from = col_start ?? line.length - line.trimStart().length;
  area.blur(); // A browser scrolls to the cursor, sideways too, when the field takes the focus.
  area.setSelectionRange(offsetOf(from), offsetOf(from));
  area.focus();
  area.setSelectionRange(offsetOf(from), offsetOf(col_end ?? from));
  area.scrollTop = lines.length * lineHeight() - area.clientHeight / 2;
}

/**
 * The place's name, which leads there if it is in the editor.
 * @param {Place} place
 */
export const linkTo = (place) => (isInEditor(place) ? link(nameOfPlace(place), () => goTo(place)) : nameOfPlace(place));

export function startEditor() {
  area.addEventListener("input", countLines);
  area.addEventListener("scroll", drawNumbers);
  new ResizeObserver(countLines).observe(area);
  area.setSelectionRange(0, 0);
  addEventListener("beforeunload", (event) => {
    if (area.value !== area.defaultValue) event.preventDefault(); // Nothing is saved, so the browser asks first.
  });
}
