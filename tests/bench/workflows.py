"""Whole requests, beside a peer if there is one; and what the sandbox and the broker cost."""

import random
import shutil
import tempfile

from harness import BIN, HERE, Client, command_ms, fast_api, median, pss_mb, service

ROUNDS = 3
HOSTS = {"allow_hosts": ["127.0.0.1:*"]}


def request(name, frame, prefix=""):
    code = prefix + (HERE / f"workloads/{name}.ainl").read_text()
    adapters = {"adapters": {"enable": ["http"], "http": {"allow_hosts": ["127.0.0.1"]}}} if "api" in frame else {}
    return {"code": code, "strict": False, "frame": frame} | adapters


SMALLEST = request("smallest", {"width": 6, "height": 7})


def workloads(api):
    chance = random.Random()
    note = " ".join(chance.choices(["Fragile", "glass", "Größe", "leave", "at", "door"], k=60))
    parcel = {"parcel": {"to": {"country": " de "}, "grams": chance.randrange(40000), "note": note}}
    entries = [
        {"id": n, "kind": chance.choice(["debit", "credit"]), "cents": chance.randrange(10**6), "memo": "m" * 24}
        for n in range(10_000)
    ]
    yield "smallest (2 steps)", SMALLEST
    yield "quote (30 steps)", request("quote", parcel)
    yield "quote, new source each time", request("quote", parcel, "# @N@\n")
    yield "ledger (0.8 MB frame)", request("ledger", {"entries": entries})
    yield "relay (3 HTTP calls)", request("relay", {"api": api, "turns": [1, 2, 3]})
    yield "interest (35,000 steps)", request("interest", {"days": 7000})


def compare(clients, body, connections):
    rounds = []
    for _ in range(ROUNDS):
        rounds.append([])
        for client in clients:
            rounds[-1].append(client.load("/run", [body], connections, 2))
            client.send("/run", body)  # What is still in flight ends before the other is timed.
    ours = median(loads[0] for loads in rounds)
    best = max(loads[-1].rate for loads in rounds)
    figures = f"{ours.rate:,.0f} runs/s, p50 {ours.p50_us / 1000:.2f} ms, p99 {ours.p99_us / 1000:.2f} ms"
    return figures, f"{ours.rate / best:.1f}x the peer's {best:,.0f} runs/s" if len(clients) > 1 else ""


def throughput(peer):
    with fast_api() as api, service({"bench": HOSTS}) as (url, _):
        clients = [Client(url)] + ([Client(peer)] if peer else [])
        for name, body in workloads(api):
            replies = [client.send("/run", body) for client in clients]
            if not replies[0]["ok"] or replies[0]["out"] != replies[-1].get("out"):
                raise SystemExit(f"{name}: {str(replies)[:2000]}")
            for connections in 1, 8:
                yield f"{name}, {connections} conn.", *compare(clients, body, connections)


def overheads(_):
    with fast_api() as api, service({"bench": HOSTS}) as (url, pid):
        client = Client(url)
        yield "Idle service", f"{pss_mb(pid):.1f} MB PSS", ""

        def p50_us(body):
            return median(client.load("/run", [body]) for _ in range(ROUNDS)).p50_us

        one, many = (p50_us(request("relay", {"api": api, "turns": [0] * count})) for count in (1, 101))
        direct = Client(api).load("", []).p50_us
        yield "One brokered HTTP call", f"{(many - one) / 100:.0f} µs", f"{(many - one) / 100 - direct:.0f} µs more than directly"
        if shutil.which("bwrap"):
            start_ms = command_ms(["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"])
            ratio = start_ms * 1000 / p50_us(SMALLEST)
            yield "bubblewrap starting a no-op", f"{start_ms:.2f} ms", f"{ratio:.1f}x a whole smallest request"
    with tempfile.TemporaryDirectory() as state:
        command = [BIN / "ainl", "run", HERE / "workloads/smallest.ainl", "--frame-json", '{"width": 6, "height": 7}']
        yield "`ainl run`, start to exit", f"{command_ms([*command, '--state-dir', state]):.1f} ms", ""
