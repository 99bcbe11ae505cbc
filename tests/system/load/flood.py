"""flood.py URL KIND: tenant "flood" sends large work at once, while tenant "calm" must be served throughout."""

import concurrent.futures
import contextlib
import http.client
import json
import select
import sys
import threading
import time
import urllib.parse

ADDRESS = urllib.parse.urlsplit(sys.argv[1]).netloc
CLIENTS = 48
ALL_ANSWERED = threading.Barrier(CLIENTS)


def begin(tenant, method, path, body=None):
    connection = http.client.HTTPConnection(ADDRESS, timeout=100)
    connection.request(method, path, body if isinstance(body, str | None) else json.dumps(body), {"Authorization": f"Bearer token-of-{tenant}"})
    return connection


def ask(*request):
    with contextlib.closing(begin(*request)) as connection:
        reply = connection.getresponse()
        return reply.status, reply.read()


def grown(seed, doublings, steps):
    code = "L1: Set s seed " + "R core.CONCAT s s ->s " * doublings + steps
    return {"code": code, "strict": False, "frame": {"seed": seed}}


def unread_replies(_):
    connection = begin("flood", "POST", "/run", grown("x" * 1000, 15, "J s"))
    select.select([connection.sock], [], [], 60)
    ALL_ANSWERED.wait(60)
    time.sleep(1)
    with contextlib.closing(connection), contextlib.suppress(http.client.IncompleteRead):
        return len(connection.getresponse().read())


def large_reads(_):
    ask("flood", "GET", "/modules/big")


def large_writes(_):
    ask("flood", "POST", "/run", grown("x" * 1900, 13, "R fanout.ALL [" + ",".join(['["cache","set","k",s]'] * 8) + "] ->x J 1"))


def dense_calls(_):
    ask("flood", "POST", "/run", grown("{}," * 1300, 11, 'R core.CONCAT "[" s "{}]" ->s R http.POST "http://127.0.0.1:1/" s {"Content-Type": "application/json"} ->x J 1'))


def expect_served():
    write = {"code": 'L1: R cache.SET "k" text ->x R cache.GET "k" ->x J x', "frame": {"text": "y" * 20_000}}
    for status, body in ask("calm", "GET", "/modules/own"), ask("calm", "POST", "/run", write):
        assert status == 200 and b"y" * 20_000 in body, (status, body[:300])


assert ask("flood", "PUT", "/modules/big", "x" * 8_000_000)[0] == 200
assert ask("calm", "PUT", "/modules/own", "y" * 100_000)[0] == 200
with concurrent.futures.ThreadPoolExecutor(CLIENTS) as pool:
    floods = [pool.submit(globals()[sys.argv[2]], n) for n in range(CLIENTS)]
    waits = []
    while not all(flood.done() for flood in floods):
        start = time.monotonic()
        expect_served()
        waits.append(time.monotonic() - start)
        time.sleep(0.02)
kept = sum(flood.result() or 0 for flood in floods)
assert sys.argv[2] != "unread_replies" or 256 << 20 < kept < 600 << 20, f"{kept} bytes of replies were kept"
print(f"served {len(waits)} times, at worst in {max(waits):.2f} s")
