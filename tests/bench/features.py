"""The other interfaces, each at some size and at ten times that; and durable jobs."""

import os
import statistics
import subprocess
import time

from harness import HERE, Client, service


def steps(count):
    return "L1:\n  Set v0 1\n" + "".join(f"  R core.ADD v{n % 50} {n} ->v{(n + 1) % 50}\n" for n in range(count)) + "  J v0\n"


def lisp(template):
    return lambda _, size: ("/ptc/run", {"lisp": template.replace("SIZE", str(size))})


def replay(client, size):
    recording = client.send("/run", {"code": steps(size), "record_calls": True})
    return "/run", {"code": steps(size), "replay_log": recording["adapter_calls"]}


def stored(client, size):
    client.send("/workflows/w", {"code": steps(size)}, "PUT")
    return "/workflows/w/run", {}


def fanout(_, size):
    return "/run", {"code": "L1: R fanout.ALL plans ->all J all", "frame": {"plans": [["cache", "GET", "k"]] * size}}


def queue(_, size):
    code = 'L1: R queue.Put "q" text ->id R queue.Get "q" ->message R queue.Ack "q" message ->done J done'
    return "/run", {"code": code, "frame": {"text": "x" * size}}


CASES = [
    ("/validate, steps", 400, lambda _, size: ("/validate", {"code": steps(size)})),
    ("/compile, steps", 400, lambda _, size: ("/compile", {"code": steps(size)})),
    ("/audit, steps", 400, lambda _, size: ("/audit", {"code": steps(size)})),
    ("A traced run, steps", 400, lambda _, size: ("/run", {"code": steps(size), "trace": True})),
    ("A replay, steps", 400, replay),
    ("A stored workflow, steps", 400, stored),
    ("fanout, calls", 100, fanout),
    ("queue Put, Get and Ack, bytes", 100_000, queue),
    ("PTC-Lisp group-by and sum-by, rows", 10_000,
     lisp("(->> (range SIZE) (map (fn [i] {:k (mod i 9) :v i})) (group-by :k) vals (map #(sum-by :v %)))")),
    ("PTC-Lisp loop, turns", 100_000, lisp("(loop [i 0 sum 0] (if (< i SIZE) (recur (inc i) (+ sum (mod i 7))) sum))")),
    ("PTC-Lisp assoc, keys", 10_000, lisp("(count (reduce #(assoc %1 (str %2) %2) {} (range SIZE)))")),
    ("PTC-Lisp sort, regex and JSON, items", 10_000,
     lisp('(count (re-seq #"\\d+" (json/generate-string (sort (map #(mod (* % 7919) 10007) (range SIZE))))))')),
]


def request_ms(client, path, body):
    def once():
        start = time.perf_counter()
        reply = client.send_raw(path, body)
        if reply.startswith(b'{"ok":false'):
            raise SystemExit(reply[:500])
        return (time.perf_counter() - start) * 1000

    return statistics.median(once() for _ in range(21))


def scaling(_):
    with service({"bench": {}}) as (url, _):
        client = Client(url)
        for name, size, make in CASES:
            small, large = (request_ms(client, *make(client, count)) for count in (size, 10 * size))
            yield f"{name}: {size:,} and {10 * size:,}", f"{small:.1f} and {large:.1f} ms", f"{large / small:.1f}x for 10x"


def jobs(_):
    for store, variables in ("SQLite", {}), ("PostgreSQL", {"POSTGRESQL": "1"}):
        report = subprocess.run([HERE / "jobs"], env=os.environ | variables, stdout=subprocess.PIPE, text=True, check=True)
        yield f"Durable jobs on {store}, 64 clients", report.stdout.splitlines()[-1], ""
