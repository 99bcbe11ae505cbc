// A workflow's IR as one column of rows, in the order of its source, and the edges between them.

/**
 * A label, or one of its steps.
 * @typedef {object} Row
 * @property {number} index
 * @property {string} label
 * @property {string} op Empty for a label.
 * @property {string} caption
 * @property {boolean} [isInline] A compact `if`.
 * @property {import("./editor.js").Place} place
 * @property {Edge[]} edges Those that leave it. A label's one edge leads to its first step.
 */

/** @typedef {{from: Row, to: Row, port: string}} Edge */

/**
 * @typedef {object} Flow
 * @property {Row[]} rows
 * @property {(label: string, node?: string) => Row | undefined} find A step; without `node`, a label.
 */

/** @type {(label: any) => number} */
const firstLine = (label) => label.nodes[0]?.lineno ?? Number.MAX_SAFE_INTEGER;

/** @param {string} id */
const aliasOf = (id) => id.slice(0, id.lastIndexOf("/") + 1);

/** @type {(a: [string, any], b: [string, any]) => number} */
const bySource = ([a, first], [b, second]) =>
  aliasOf(a).localeCompare(aliasOf(b)) || firstLine(first) - firstLine(second);

/**
 * A step that shares its line with others is put together from its operands.
 * @param {any} step
 */
function spell({ op, lineno, file, inline, written = {}, args = [], out, ...operands }) {
  const named = Object.entries(operands).map(([name, operand]) => written[name] ?? operand);
  const listed = Array.from(args, (operand, index) => written.args?.[index] ?? operand);
  const words = [op, ...(op === "X" ? named.reverse() : named), ...listed, out && `->${out}`];
  return words.filter(Boolean).join(" ");
}

/**
 * @param {any[]} nodes Those of one label.
 * @param {number} index
 * @param {any} source
 * @returns {string}
 */
function captionOf(nodes, index, source) {
  const { lineno, data } = nodes[index];
  const sharesLine = nodes[index - 1]?.lineno === lineno || nodes[index + 1]?.lineno === lineno;
  const line = (data.file === undefined ? source.lines : source.modules[data.file])?.[lineno - 1];
  return line && !sharesLine ? line.trim() : spell(data);
}

/** @type {(ir: any) => Flow} */
export function flowOf(ir) {
  const labels = Object.entries(ir.labels).sort(bySource);
  /** @type {Row[]} */
  const rows = [];
  /** @type {Map<string, Row>} */
  const named = new Map();
  /** @type {Flow["find"]} */
  const find = (label, node = "") => named.get(`${node} ${label}`);
  /** @type {(node: string, row: Omit<Row, "index" | "edges">) => void} */
  const add = (node, fields) => {
    const row = { ...fields, index: rows.length, edges: [] };
    rows.push(row);
    named.set(`${node} ${row.label}`, row);
  };
  /** @type {(from: Row | undefined, to: Row | undefined, port: string) => void} */
  const connect = (from, to, port) => {
    if (from && to) from.edges.push({ from, to, port });
  };
  /** @type {(node: any) => Row["place"]} */
  const placeOf = (node) => ({ file: node?.data.file, lineno: node?.lineno });

  for (const [label, { nodes }] of labels) {
    add("", { label, op: "", caption: label.includes("/") ? label : `L${label}`, place: placeOf(nodes[0]) });
    for (const [index, node] of nodes.entries())
      add(node.id, {
        label,
        op: node.op,
        isInline: node.data.inline,
        caption: captionOf(nodes, index, ir.source),
        place: placeOf(node),
      });
  }
  for (const [label, { entry, edges }] of labels) {
    if (entry) connect(find(label), find(label, entry), "next");
    for (const { from, to, to_kind, port, analysis_only } of edges)
      connect(find(label, from), to_kind === "label" ? find(to) : find(label, to), analysis_only ? "call" : port);
  }
  return { rows, find };
}
