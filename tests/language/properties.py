"""Seeded random inputs, checked against Python or against a simple model.

    properties.py URL NAME
"""

import datetime
import hashlib
import json
import math
import pathlib
import random
import re
import struct
import sys

from cases import programs, request_for
from client import Service, outcome, spelt

FAILED = "failed"
chance = random.Random(20270102)


def each(service, expression, rows, **frame):
    """The expression's value for each row, whose items are a, b and c."""
    code = f"""L1: Set all [] Loop rows row ->L2 ->L4
               L2: Set a (get row 0) Set b (get row 1) Set c (get row 2) X all push all {expression} Err ->L3 J null
               L3: X all push all "{FAILED}" J null
               L4: J all"""
    return service.post("/run", {"code": code, "frame": {"rows": rows, **frame}})["out"]


def agree(service, expression, model, rows, **frame):
    for row, got in zip(rows, each(service, expression, rows, **frame), strict=True):
        try:
            wanted = model(*row)
        except (ArithmeticError, TypeError, ValueError):
            wanted = FAILED
        if isinstance(wanted, int) and not -(2**63) <= wanted < 2**63:
            wanted = FAILED
        assert spelt(got) == spelt(wanted), f"{expression} of {row}: got {got!r}, wanted {wanted!r}"


def any_float():
    bits = struct.unpack("d", chance.randbytes(8))[0]
    return chance.choice([bits if math.isfinite(bits) else 0.0, 2.0 ** chance.randint(-1074, 1023), small_float()])


def small_float():
    return round(chance.uniform(-1e4, 1e4), chance.randint(0, 6))


def any_integer():
    return chance.choice([chance.randint(-9, 9), chance.getrandbits(chance.randint(1, 63)), -(2**63), 2**63 - 1, -1])


def any_text():
    return "".join(chance.choices("ab '\"\\\n\t\0éΩß\u00a0\u200b日🙂", k=chance.randint(0, 8)))


def any_value(depth=3):
    makers = [lambda: None, lambda: chance.random() < 0.5, any_integer, any_float, any_text]
    if depth:
        makers.append(lambda: [any_value(depth - 1) for _ in range(chance.randint(0, 3))])
        makers.append(lambda: {any_text(): any_value(depth - 1) for _ in range(chance.randint(0, 12))})
    return chance.choice(makers)()


def arithmetic(service):
    pairs = [[chance.choice([any_integer, small_float])() for _ in "ab"] for _ in range(1000)]
    agree(service, "(add a b)", lambda a, b: a + b, pairs)
    agree(service, "(sub a b)", lambda a, b: a - b, pairs)
    agree(service, "(mul a b)", lambda a, b: a * b, pairs)
    agree(service, "(core.mod a b)", lambda a, b: a % b, pairs)
    agree(service, "(core.IDIV a b)", lambda a, b: int(a // b), pairs)
    agree(service, "(lt a b)", lambda a, b: a < b, [[n, float(n)] for n, _ in pairs])
    agree(service, "(core.round a b)", round, [[n, chance.randint(-20, 5)] for n, _ in pairs])


def texts(service):
    values = [[any_value()] for _ in range(1000)]
    agree(service, "(concat a)", str, values)
    agree(service, "(core.stringify a)", lambda a: json.dumps(a, ensure_ascii=False), values)
    agree(service, "(core.parse (core.stringify a))", lambda a: a, values)
    rows = [[any_text(), any_text()[:1], any_text()] for _ in range(1000)]
    agree(service, "[(core.upper a), (core.lower a)]", lambda a, *_: [a.upper(), a.lower()], rows)
    agree(service, "[(core.trim a), (core.split a)]", lambda a, *_: [a.strip(), a.split()], rows)
    agree(service, "(core.replace a b c)", str.replace, rows)
    digests = "md5 SHA1 sha224 sha256 sha384 sha512 sha512_224 sha512_256 sha512-256 sha3_224 sha3_256 sha3_384 sha3_512 crc".split()
    agree(service, "(core.hash a b)", lambda a, b: hashlib.new(b, a.encode()).hexdigest(), [["é" * 99, name] for name in digests])
    cuts = [[any_text(), chance.randint(-9, 9), chance.randint(-9, 9)] for _ in range(1000)]
    agree(service, "(core.slice a b c)", lambda a, b, c: a[b:c], cuts)
    text = "plain " + "".join(any_text() for _ in range(300))  # Long enough for the engine to keep its place in it.
    cuts = [[chance.randint(0, len(text)), chance.randint(-9, len(text) + 9), chance.randint(0, 9)] for _ in range(500)]
    agree(service, "[(core.substr text b c), (len text), (core.slice (concat text b) a -1), (len (concat text b))]",
          lambda a, b, c: [text[max(b, 0):][:c], len(text), f"{text}{b}"[a:-1], len(f"{text}{b}")], cuts, text=text)
    agree(service, "[(core.substr text b c), (core.substr other (sub (len other) b) c), (core.substr other b c)]",
          lambda a, b, c: [text[b:][:c], text[::-1][len(text) - b:][:c], text[::-1][b:][:c]],
          [[0, at, 2] for at in range(0, len(text), 3)], text=text, other=text[::-1])


def formats(service):
    options = ["  <>^=", "   +-", "   z", "   #", "  0", "  39", "   ,_", ["", "", ".0", ".3"], "  sdbxXoeEfFgGn%"]
    subjects = [any_integer, small_float, any_text, lambda: True]
    specs = ["".join(chance.choice(option).strip() for option in options) for _ in range(3000)]
    agree(service, "(core.format a b)", str.format, [[f"{{:{spec}}}", chance.choice(subjects)()] for spec in specs])


def dates(service):
    def model(seconds):
        return (datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds)).isoformat() + "Z"

    agree(service, "(core.iso_ts a)", model, [[chance.randint(-62135596800, 253402300799)] for _ in range(1000)])


def sorting(service):
    rows = [[[{"k": chance.randint(0, 5), "at": i} for i in range(chance.randint(0, 40))]] for _ in range(30)]
    for (records,) in rows:
        reply = service.post("/run", {"code": 'L1: Set r $r Sort s r "k" desc J s', "frame": {"r": records}})
        assert reply["out"] == sorted(records, key=lambda record: -record["k"])


def reaches(value, target):
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return value is target or any(reaches(member, target) for member in members)


def cycles(service):
    """Random puts and pushes among a few dicts and lists fail exactly when they would close a cycle."""
    for _ in range(40):
        dicts, lists = [{} for _ in range(8)], [[] for _ in range(3)]
        steps = [f"Set d{i} {{}}" for i in range(8)] + [f"Set l{i} []" for i in range(3)] + ["Set seen []"]
        wanted = []
        for _ in range(40):
            name, value = chance.choice([(f"{kind}{i}", v) for kind, pool in (("d", dicts), ("l", lists)) for i, v in enumerate(pool)])
            if chance.random() < 0.3:
                source, target = chance.randrange(3), chance.randrange(3)
                lists[target] = lists[source] + [value]
                steps.append(f"X l{target} push l{source} {name}")
                continue
            target, key = chance.randrange(8), chance.choice("xy")
            wanted.append(not reaches(value, dicts[target]))
            dicts[target].update({key: value} if wanted[-1] else {})
            steps.append(f'Set into d{target} Set key "{key}" Set value {name} Call L2 ->ok X seen push seen ok')
        code = f"L1: {' '.join(steps)} J seen\nL2: X into put into key value Err ->L3 J true\nL3: J false"
        assert service.post("/run", {"code": code})["out"] == wanted, code


def answers_sanely(service, path, request):
    reply = service.post(path, request | {"limits": {"max_steps": 300, "max_time_ms": 300, "max_memory_bytes": 2**25}})
    assert reply.get("ok") or re.match("RUNTIME_|COMPILE_ERROR|POLICY_", outcome(reply)), (request, reply)
    return reply


def any_ran_out(*replies):
    """On a busy machine, any request may."""
    return any(not reply.get("ok") and outcome(reply) == "RUNTIME_MAX_TIME" for reply in replies)


def local_requests():
    """The cases that call no adapter but core."""
    paths = sorted(pathlib.Path(__file__).with_name("cases").glob("*.cases"))
    return [request_for(text) for path in paths for _, text in programs(path) if "http" not in text]


def damaged_source(service):
    requests = local_requests()
    for _ in range(250):
        request = chance.choice(requests)
        pieces = re.split(r"(\W)", re.sub(r"^#.*\n", "", request["code"], flags=re.M))
        for _ in range(chance.randint(1, 3)):
            pieces[chance.randrange(len(pieces))] = chance.choice(pieces + list("([{}])\"'\n\0é:$="))
        request = request | {"code": "".join(pieces), "strict": False, "graph": "dot", "trajectory": True}
        compiled = answers_sanely(service, "/compile", request)
        ran = answers_sanely(service, "/run", request)
        audited = answers_sanely(service, "/audit", request)
        assert audited["ok"] == compiled["ok"] or any_ran_out(audited, compiled), request
        if compiled["ok"] and "_run_id" not in request["code"] and not re.search("uuid|now|iso|sleep", request["code"], re.I):
            from_ir = answers_sanely(service, "/run", request | {"ir": compiled["ir"]})
            assert outcome(from_ir) == outcome(ran) or any_ran_out(from_ir, ran), (request, from_ir, ran)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []:
        yield value, key
        yield from places(value[key])


def damaged_ir(service):
    compiled = (service.post("/compile", request).get("ir") for request in chance.sample(local_requests(), 40))
    originals = [json.dumps(ir) for ir in compiled if ir and ir["labels"]]
    for _ in range(250):
        ir = json.loads(chance.choice(originals))
        spots = list(places(ir["labels"]))
        for container, key in chance.sample(spots, 3):
            other, other_key = chance.choice(spots)
            container[key] = chance.choice([any_value(1), json.loads(json.dumps(other[other_key]))])
        answers_sanely(service, chance.choice(["/run", "/run", "/compile", "/audit"]), {"ir": ir, "graph": "mermaid", "trajectory": True})


def frame_sizes(service):
    """The limit is met exactly, by a passing peak, after much appending beside a large input."""
    for _ in range(6):
        big, items = "x" * 200000, [any_value(1) for _ in range(300)]
        code = """L1: Set l [] Set s "" Set d {} Set alias [d] Loop items i ->L2 ->L3
                  L2: X l push l i X s concat s "é\\n" J null
                  L3: X d put d "k" s Set peak big Set peak 0 J 1"""
        text = "é\n" * len(items)
        frame = {"big": big, "items": items}
        full = frame | {"_run_id": "x" * 36, "l": items, "s": text, "d": {"k": text}, "alias": [{"k": text}], "peak": big}
        size = len(json.dumps(full, ensure_ascii=False).encode())
        for limit, wanted in (size, "1"), (size - 1, "RUNTIME_MAX_FRAME_BYTES"):
            reply = service.post("/run", {"code": code, "strict": False, "frame": frame, "limits": {"max_frame_bytes": limit}})
            assert outcome(reply) == wanted, (limit, size, reply)


def definitions(service):
    """Strict mode reports a name exactly if no label on any way to the read has set it before going on."""
    for count, pool in [(chance.randint(2, 7), "abc") for _ in range(150)] + [(90, [f"v{n}" for n in range(150)])] * 4:
        labels = [[chance.choice([("set", chance.choice(pool)), ("read", chance.choice(pool)), ("call", chance.randrange(count))])
                   for _ in range(chance.randint(0, 5 if count < 8 else 12))] for _ in range(count)]
        on_entry, lines, wanted = [set() for _ in labels], [], set()
        for _ in range(count + 1):
            lines, wanted = [], set()
            for number, steps in enumerate(labels):
                names = set(on_entry[number])
                lines.append(f"L{number}:")
                for kind, what in steps:
                    lines.append({"set": f"Set {what} 1", "read": f"Set z {what}", "call": f"Call L{what}"}[kind])
                    names |= {what} if kind == "set" else set()
                    wanted |= {len(lines)} if kind == "read" and what not in names else set()
                    if kind == "call":
                        on_entry[what] |= names
                lines.append("J null")
        found = service.post("/validate", {"code": "\n".join(lines)})["diagnostics"]
        assert {d["lineno"] for d in found if d["code"] == "AINL_UNDEFINED_NAME"} == wanted, lines


def leaky_step(labels):
    """A step that may move `_s` about. A call's first argument starts with `@`, which becomes its line's number."""
    a, b, c = (chance.choice("abcd") for _ in range(3))
    one, two = (f"->L{chance.choice(labels)}" for _ in range(2))
    return chance.choice([
        f"Set {a} _s", f"Set {a} _s", f"Set {a} {b}", f"Set {a} {b}", f"Set {a} 0", f"Set {a} {{}}", f"Set {a} {{k: {b}}}", f"Set {a} [{b}, {c}]",
        f"X {a} concat {b} {c}", f'X {a} get {b} "k"', f"X {a} get {b} 0", f'X {a} put {a} "k" {b}', f'X {a} put {b} "k" {c}',
        f'X {a} put {b} "k" _s', f"X {a} ite p {b} {c}", f"X {a} push {b} {c}", "X p not p", f"Set {a} _error", f"Set {a} _loop_last",
        f"Call {one} ->{a}", f"Call {one} ->{a}", f"If p {one} {two}", f"Loop [1, {b}, 2] {a} {one} {two}", f"Loop {b} {a} {one} {two}",
        f"While q {one} {two} limit=9", "X q not q", f"Err {one}", "Retry 2", f"J {a}", "X z div 1 p", f"err {a}", "if p:", "if q:", "else:",
        *[f'R cache.GET (concat "@" {a}) ->z'] * 10, f'R fanout.ALL [["cache", "GET", (concat "@" {a})]] ->z',
    ])


def leaky_program():
    lines, count, recursive = ["main:"], chance.randint(2, 5), chance.random() < 0.3
    for label in range(count):
        lines += [f"L{label}:"] * (label > 0)
        indent = 1
        for _ in range(chance.randint(6, 18)):
            step = leaky_step(range(1 if recursive else label + 1, count + 1))
            if indent == 1 and step.startswith(("else", "err", "J", "X z")) and chance.random() < 0.8:
                continue  # Most runs would end before much had happened.
            step = "if p:" if step == "else:" and indent == 1 else step
            indent = max(1, indent - (step == "else:" or chance.random() < 0.3))
            lines += [" " * indent + step.replace("@", f"{len(lines) + 1} ")]
            indent += step.endswith(":")
    return "\n".join(lines + [f"L{count}:", " J null"])


def audit_misses_nothing(service, rounds=250):
    leaks = 0
    for _ in range(rounds):
        request = {"code": leaky_program(), "strict": False, "limits": {"max_steps": 150, "max_frame_bytes": 20000}}
        if chance.random() < 0.1:
            request["ir"] = service.post("/compile", request)["ir"]
        reported = {flow["line"] for flow in service.post("/audit", request)["flows"]}
        frame = {"_s": "MARK", "p": chance.random() < 0.5, "q": chance.random() < 0.5} | {name: {} for name in "abcd"}
        calls = service.post("/run", request | {"frame": frame, "record_calls": True})["adapter_calls"]
        leaked = {int(call["args"][0].split()[0]) for call in calls if call["adapter"] == "cache" and "MARK" in call["args"][0]}
        assert leaked <= reported, f"missed {leaked - reported} with {frame} in\n{request['code']}"
        leaks += len(leaked)
    assert leaks > rounds / 10, leaks


if __name__ == "__main__":
    globals()[sys.argv[2]](Service(sys.argv[1]))
