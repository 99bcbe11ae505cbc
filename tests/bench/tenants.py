"""What one tenant's load does to another, and what many tenants and many waiting runs cost."""

import socket
import time

from harness import Client, pss_mb, service, wait_until
from workflows import HOSTS, SMALLEST

FLOOD = [
    {"code": "L1: R core.RANGE 40000 ->all Loop all n ->L2 ->L3\nL2: R core.RANGE 20000 ->more\nL3: J 1"},
    {"code": "L1: R core.SLEEP 1000 ->x J 1"},
    {"code": "L1: R core.RANGE 4000000 ->all R core.SLEEP 200 ->x R core.LEN all ->n J n"},
]


def health_ms(url):
    time.sleep(0.1)
    start = time.perf_counter()
    Client(url).send("/health")
    return (time.perf_counter() - start) * 1000


def fairness(_):
    with service({"bench": {}, "flood": {}}) as (url, _):
        flood = [body | {"strict": False, "limits": {"max_time_ms": 2000}} for body in FLOOD]
        for name, bodies in ("mixed", flood), ("smallest", [SMALLEST]):
            with Client(url, "flood").loading("/run", bodies, 200, 60):
                time.sleep(1)
                with Client(url).loading("/run", [SMALLEST], 1, 8) as result:
                    slowest = max(health_ms(url) for _ in range(70))
                    load = result()
            figures = f"{load.failures:.0f} of {load.rate * 8:,.0f} failed, p50 {load.p50_us / 1000:.2f} ms, p99 {load.p99_us / 1000:.2f} ms"
            yield f"Small runs beside a flood of {name} runs on 200 conn.", figures, f"/health within {slowest:.0f} ms"
            wait_until(lambda: Client(url, "flood").send("/usage")["waiting"] == 0, "the flood's end")


def waiting(_):
    """The mock is a socket that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0), backlog=2000) as silent:
        with service({"bench": HOSTS | {"quota": {"concurrent_runs": 1000}}}) as (url, pid):
            body = {"code": f'L1: R http.GET "http://127.0.0.1:{silent.getsockname()[1]}/" null 60 ->r J r'}
            with Client(url).loading("/run", [body], 1000, 60):
                wait_until(lambda: Client(url).send("/usage")["running"] == 1000, "1,000 runs at once")
                time.sleep(1)
                yield "1,000 runs waiting on a slow host", f"{pss_mb(pid):.0f} MB PSS", ""


def many(_):
    rates = []
    for count in 1, 1000:
        with service({f"t{n}": {} for n in range(count)}) as (url, _):
            rates.append(Client(url, "t0").load("/run", [SMALLEST], 8, 3).rate)
    yield "smallest among 1,000 tenants, 8 conn.", f"{rates[1]:,.0f} runs/s", f"{rates[1] / rates[0]:.2f}x one tenant's"
