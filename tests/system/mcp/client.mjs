// client.mjs NEGOTIATION VERSION COMMAND...: the official SDK's client uses every tool of the server that COMMAND
// starts, in a folder that has sum.ainl and old.jsonl. It must come to speak VERSION.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Client, fromJsonSchema } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [mode, version, command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
const protocolErrors = [];
client.onerror = (error) => protocolErrors.push(error);
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
assert.equal(client.getNegotiatedProtocolVersion(), version);
assert.equal(client.getServerVersion().name, "ainl");

const signed = 'L1:\n  Set copy _key\n  R ptc_runner.RUN "(+ 1 2)" ->r # signature: {total :float}\n  J r';
const inputs = { code: signed, strict: false };

// For each tool: good arguments, a part of the result, what that must be, and bad arguments.
const cases = {
  ainl_validate: [{ path: "sum.ainl" }, (r) => r.runtime_readiness.ready, true, { code: 5 }],
  ainl_compile: [{ code: "L1: J 1" }, (r) => Object.keys(r.ir.labels), ["1"], { code: "L1: J 1", strict: "yes" }],
  ainl_capabilities: [{}, (r) => r.adapters.ptc_runner.verbs, ["RUN", "HEALTH", "STATUS"], { verbose: true }],
  ainl_run: [{ code: "L1: R core.MUL n 2 ->x J x", frame: { n: 21 } }, (r) => r.out, 42, { code: "L1: J 1", frame: [] }],
  ainl_ptc_run: [{ lisp: "(+ 1 2)", signature: "{total :float}" }, (r) => r.result.result, { total: 3 }, {}],
  ainl_ptc_health_check: [{}, (r) => r.result.result.beam_status, "running", { timeout_s: -1 }],
  ainl_ptc_signature_check: [inputs, (r) => r.annotations, { 3: "{total :float}" }, { code: "" }],
  ainl_trace_export: [{ trace_jsonl: "old.jsonl", output_jsonl: "out.jsonl" }, (r) => r.count, 5, { trace_jsonl: "old.jsonl" }],
  ainl_ptc_audit: [inputs, (r) => r.flows.map((flow) => [flow.variable, flow.line]), [["_key", 3]], { path: ["a"] }],
};

const { tools } = await client.listTools();
assert.deepEqual(tools.map((tool) => tool.name), Object.keys(cases));

for (const { name, inputSchema } of tools) {
  const [good, part, expected, bad] = cases[name];
  const result = await client.callTool({ name, arguments: good });
  assert.equal(result.isError, false, JSON.stringify(result));
  assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
  assert.deepEqual(part(result.structuredContent), expected, name);

  const refusal = await client.callTool({ name, arguments: bad });
  assert.deepEqual([refusal.isError, refusal.structuredContent.error_kind], [true, "invalid_arguments"], name);

  // The SDK's own validator must read the schema as the server does.
  const { validate } = fromJsonSchema(inputSchema)["~standard"];
  assert.equal((await validate(good)).issues, undefined, name);
  assert.ok((await validate(bad)).issues, name);
}
assert.doesNotMatch(readFileSync("out.jsonl", "utf8"), /SECRET/);
await assert.rejects(client.callTool({ name: "ainl_nothing", arguments: {} }), { code: -32602 });

const slow = { name: "ainl_run", arguments: { code: "L1: R core.SLEEP 20000 ->x J 1" } };
await assert.rejects(client.callTool(slow, { timeout: 200 }), /timed out/);

// Nearly the largest result, made of what grows most when it is escaped twice.
const quotes = '"'.repeat(1_500_000);
const echoed = await client.callTool({ name: "ainl_run", arguments: { code: "L1: J $text", strict: false, frame: { text: quotes } } });
assert.ok(echoed.structuredContent.out === quotes);

await client.close();
assert.deepEqual(protocolErrors, []);
