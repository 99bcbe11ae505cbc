// JSON that stays as it was written. JavaScript's own values would round integers beyond 2^53, turn 2.0 into 2
// and reorder keys, so a workflow's values are only ever handled as text.

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = Array.from('"\\,[]{}', (character) =>
  character.charCodeAt(0),
);

/**
 * @param {string} text
 * @param {number} at The string's opening quote.
 * @returns {number} Its closing quote, or the end of the text.
 */
function endOfString(text, at) {
  for (at++; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) return at;
    if (code === BACKSLASH) at++;
  }
  return text.length;
}

/**
 * @param {string} text
 * @param {number} at Where a member's value starts.
 * @returns {number} The comma or brace after it.
 */
function endOfValue(text, at) {
  for (let depth = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === OPEN_LIST || code === OPEN_MAP) depth++;
    else if (depth === 0 && (code === COMMA || code === CLOSE_MAP)) break;
    else if (code === CLOSE_LIST || code === CLOSE_MAP) depth--;
  }
  return at;
}

/**
 * JSON.parse, except that members with these names, at any depth, come back as their JSON text.
 * @param {string} text
 * @param {string[]} names Plain words.
 * @returns {any}
 */
export function parseKeeping(text, names) {
  if (!names.length) return JSON.parse(text);
  // This cannot match inside a string, where each quote follows a backslash.
  const key = new RegExp(`[{,]\\s*"(?:${names.join("|")})"\\s*:\\s*`, "g");
  const parts = [];
  let copied = 0;
  while (key.test(text)) {
    const end = endOfValue(text, key.lastIndex);
    parts.push(text.slice(copied, key.lastIndex), JSON.stringify(text.slice(key.lastIndex, end).trimEnd()));
    copied = key.lastIndex = end;
  }
  return JSON.parse(parts.join("") + text.slice(copied));
}

/**
 * Lays JSON out on lines, changing nothing but the space between its tokens.
 * @param {string} json
 * @param {number} lengthMax It stops soon after this many characters.
 */
export function indent(json, lengthMax) {
  const token = /\s*("|\[\s*\]|\{\s*\}|[[\]{},:]|[^\s[\]{},:"]+)/y;
  const text = json.slice(0, lengthMax + 1);
  let out = "";
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(depth)}`;
  for (let match; out.length <= lengthMax && (match = token.exec(text));) {
    const word = match[1];
    if (word === '"') {
      const start = token.lastIndex - 1;
      token.lastIndex = endOfString(text, start) + 1;
      out += text.slice(start, token.lastIndex);
    } else if (word === "[" || word === "{") {
      depth++;
      out += word + newLine();
    } else if (word === "]" || word === "}") {
      depth--;
      out += newLine() + word;
    } else {
      out += word === "," ? word + newLine() : word === ":" ? ": " : word;
    }
  }
  return out;
}

/**
 * JSON.stringify of an object, with one more member that is JSON already.
 * @param {object} fields Not empty.
 * @param {string} name
 * @param {string} json
 */
export const stringifyWith = (fields, name, json) =>
  `${JSON.stringify(fields).slice(0, -1)},${JSON.stringify(name)}:${json}}`;
