// Numbers, times and long texts, for people.

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
const roughNumbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

/** @param {number} number */
export const count = (number) => numbers.format(number);

/** @type {(number: number, noun: string) => string} */
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} ms */
export function duration(ms) {
  if (ms < 0.001) return "<1 µs";
  if (ms < 1) return `${Math.round(ms * 1000)} µs`;
  return ms < 1000 ? `${roughNumbers.format(ms)} ms` : `${roughNumbers.format(ms / 1000)} s`;
}

/** @param {number} bytes */
export function size(bytes) {
  const units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), units.length - 1);
  return `${roughNumbers.format(bytes / 1024 ** power)} ${units[power]}`;
}

/**
 * The start of a text, never cut inside a surrogate pair.
 * @param {string} text
 * @param {number} length
 */
export const shorten = (text, length) =>
  text.length <= length ? text : `${text.slice(0, Math.max(length - 1, 0)).replace(/[\ud800-\udbff]$/, "")}…`;
