"""Mixed traffic for a service with one tenant, checked reply by reply.

    traffic.py URL API (--runs N | --seconds S) [--faults PID] [--seed N]

Prints a JSON summary. With --faults, it also kills and stops the descendants of PID, a supervisor that the
test started, and hangs up on requests; then a failure is allowed, but a hang or a wrong result is not.
"""

import argparse
import collections
import contextlib
import http.client
import itertools
import json
import os
import pathlib
import random
import signal
import threading
import time
import urllib.parse

CLIENTS = 6
PATIENCE_S = 45


def case(n, api):
    """A path, a request, and what `out` or `result` must be; or the code of the error that it must give."""
    lisp = {"lisp": f"(reduce + {n} (range 100))"}
    return [
        ("/run", {"code": "L1: R core.ADD a 1 ->x J x", "frame": {"a": n}}, n + 1),
        ("/run", {"code": f'L1: R core.CONCAT "n" {n} ->x J x', "trace": True}, f"n{n}"),
        ("/run", {"code": "L1: R core.RANGE 30000 ->all R core.LEN all ->x J x"}, 30000),
        ("/run", {"code": "L1: R core.DIV 1 0 ->x J x"}, "RUNTIME_OP_ERROR"),
        ("/run", {"code": "L1: R core.NOPE ->x J x"}, "COMPILE_ERROR"),
        ("/run", {"code": 'L1: R http.GET "http://127.0.0.1:1/" ->x J x'}, "RUNTIME_ADAPTER_ERROR"),
        ("/run", {"code": f'L1: R http.GET "{api}/say?body={n}" ->r X x get r body J x'}, n),
        ("/run", {"code": f'L1: R cache.SET "k{n % 500}" 5 ->r R cache.GET "k{n % 500}" ->x J x'}, 5),
        ("/run", {"code": f'L1: R sqlite.QUERY "SELECT {n} AS n" ->x J x'}, [{"n": n}]),
        ("/run", {"code": f'L1: R ptc_runner.RUN "(inc {n})" ->r X x get r result J x'}, n + 1),
        ("/ptc/run", lisp, n + 4950),
        ("/run", {"code": f'L1: R queue.Put "kept" {n} ->id J "stored"'}, "stored"),
    ][n % 12]


def descendants(pid):
    with contextlib.suppress(OSError):
        for child in pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            yield int(child)
            yield from descendants(child)


class Traffic:
    def __init__(self, options):
        self.options = options
        self.address = urllib.parse.urlsplit(options.url).netloc
        self.numbers = itertools.count()
        self.until = time.monotonic() + options.seconds
        self.counts = collections.Counter()
        self.acknowledged, self.problems = set(), []

    def connect(self):
        return http.client.HTTPConnection(self.address, timeout=PATIENCE_S)

    def judge(self, n, expected, reply):
        found = reply.get("out", reply.get("result", reply.get("error_structured", {}).get("code")))
        is_failure = reply.get("ok") is False or "detail" in reply or isinstance(found, dict) and "error" in found
        if found == expected:
            self.acknowledged.update([n] if expected == "stored" else [])
            return "right"
        if not (is_failure and self.options.faults):
            self.problems.append([n, reply])
        return "failed"

    def exchange(self, connection, n, chance):
        path, request, expected = case(n, self.options.api)
        try:
            connection.request("POST", path, json.dumps(request))
            if self.options.faults and chance.random() < 0.02:
                raise ConnectionAbortedError
            return self.judge(n, expected, json.load(connection.getresponse()))
        except TimeoutError:
            self.problems.append([n, "no answer"])
        except (OSError, http.client.HTTPException) as error:
            self.problems.extend([] if self.options.faults else [[n, repr(error)]])
        connection.close()
        return "closed"

    def client(self, seed):
        chance, connection, counts = random.Random(seed), self.connect(), collections.Counter()
        while (n := next(self.numbers)) < self.options.runs and time.monotonic() < self.until and len(self.problems) < 5:
            counts[self.exchange(connection, n, chance)] += 1
        self.counts += counts

    def do_harm(self):
        chance = random.Random(self.options.seed)
        while time.monotonic() < self.until:
            time.sleep(chance.uniform(0.1, 0.5))
            with contextlib.suppress(OSError, IndexError):
                victim = chance.choice(list(descendants(self.options.faults)))
                harm = chance.choice([signal.SIGKILL, signal.SIGSTOP])
                os.kill(victim, harm)
                self.counts[harm.name] += 1
                time.sleep(chance.uniform(0, 0.3))
                if harm == signal.SIGSTOP:
                    os.kill(victim, signal.SIGCONT)

    def run(self):
        threads = [threading.Thread(target=self.client, args=[self.options.seed + n]) for n in range(CLIENTS)]
        for thread in threads:
            thread.start()
        if self.options.faults:
            self.do_harm()
        for thread in threads:
            thread.join()
        print(json.dumps({"counts": self.counts, "problems": self.problems, "acknowledged": sorted(self.acknowledged)}))


parser = argparse.ArgumentParser()
parser.add_argument("url")
parser.add_argument("api")
parser.add_argument("--runs", type=int, default=10**7)
parser.add_argument("--seconds", type=int, default=3600)
parser.add_argument("--faults", type=int)
parser.add_argument("--seed", type=int, default=1)
Traffic(parser.parse_args()).run()
