"""The state adapters, with little data and with much. The state folder is under TMPDIR."""

import concurrent.futures
import statistics
import time

from harness import Client, service

ROWS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?) "


def call(client, verb, *arguments):
    frame = {f"a{i}": argument for i, argument in enumerate(arguments)}
    reply = client.send("/run", {"code": f"L1: R {verb} {' '.join(frame)} ->result J 1", "strict": False, "frame": frame})
    if not reply["ok"]:
        raise SystemExit(reply["error"])
    return reply["duration_ms"]


def timed(client, case, verb, *arguments):
    return f"{verb}, {case}", f"{statistics.median(call(client, verb, *arguments) for _ in range(15)):.2f} ms", ""


def fill(client, step, count, per_run=500):
    """Runs `step` for each `key` of `count`, from many runs at once. Gives the calls a second."""

    def part(first):
        frame = {"keys": [str(key) for key in range(first, first + per_run)], "item": {"n": 1}}
        code = f"L1: Loop keys key ->L2 ->L3\nL2: R {step} ->result\nL3: J 1"
        reply = client.send("/run", {"code": code, "strict": False, "frame": frame})
        if not reply["ok"]:
            raise SystemExit(reply["error"])

    start = time.perf_counter()
    with concurrent.futures.ThreadPoolExecutor(64) as pool:
        list(pool.map(part, range(0, count, per_run)))
    return f"{step.split()[0]}, {count:,} calls from 64 runs at once", f"{count / (time.perf_counter() - start):,.0f}/s", ""


def in_the_store(client):
    for case in ("small", "among a million"):
        yield timed(client, case, "cache.SET", "7", 1)
        yield timed(client, case, "cache.GET", "7")
        if case == "small":
            yield fill(client, "cache.SET key item", 1_000_000)
    yield timed(client, "1 MB", "cache.SET", "big", "x" * 1_000_000)
    yield timed(client, "1 MB", "cache.GET", "big")
    yield fill(client, 'memory.PUT "ops" "k" key item', 100_000)
    yield timed(client, "among 100,000", "memory.GET", "ops", "k", "7")
    yield timed(client, "10,000 items", "memory.LIST", "ops", "k", None, None, {"limit": 10_000})
    yield timed(client, "filtering 100,000", "memory.LIST", "ops", "k", None, None, {"tags_any": ["none"]})
    yield fill(client, 'memory.APPEND "ops" "log" "a" item', 50_000)
    yield timed(client, "after 50,000 entries", "memory.APPEND", "ops", "log", "a", {"n": 1})
    yield timed(client, "50,000 entries", "memory.GET", "ops", "log", "a")


def in_the_helper(client):
    yield "sqlite.QUERY, starting a helper", f"{call(client, 'sqlite.QUERY', 'SELECT 1'):.2f} ms", ""
    call(client, "sqlite.EXECUTE", "CREATE TABLE t (id INTEGER PRIMARY KEY, name, amount)")
    for rows in (1, 10_000, 100_000):
        yield timed(client, f"{rows:,} rows", "sqlite.EXECUTE", ROWS + "INSERT INTO t SELECT NULL, 'name' || i, i / 4.0 FROM n", [rows])
        yield timed(client, f"{rows:,} rows", "sqlite.QUERY", "SELECT * FROM t LIMIT ?", [rows])
    for case, size in (("small", 10), ("1 MB", 1_000_000), ("10 MB", 10_000_000)):
        yield timed(client, case, "fs.WRITE", "a", "x" * size)
        yield timed(client, case, "fs.READ", "a")
    yield fill(client, 'fs.WRITE key "x"', 10_000, per_run=100)
    yield timed(client, "among 10,000", "fs.WRITE", "a", "x")
    yield timed(client, "10,000 names", "fs.LIST", ".")


def state(_peer):
    with service({"bench": {}}) as (url, _):
        yield from in_the_helper(Client(url))
        yield from in_the_store(Client(url))
