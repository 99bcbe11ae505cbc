"""A loopback stand-in for a runner. Its address goes to PREFIX.address.

    runner.py PREFIX SIZE

/script takes the program or prompt as a JSON list of replies, and gives the next each time that it sees it again.
Any other path answers when SIZE requests are waiting, or with 504 if they never are, which shows concurrency without
timing anything. Its result has the request's body, and the most requests that were ever in hand together.
"""

import collections
import http.server
import json
import sys
import threading

MEETING = threading.Barrier(int(sys.argv[2]), timeout=4)
LOCK = threading.Lock()
present = {"now": 0, "most": 0}
attempts = collections.Counter()


def count(change):
    with LOCK:
        present["now"] += change
        present["most"] = max(present["most"], present["now"])


def meet(sent):
    count(1)
    try:
        MEETING.wait()
        status = 200
    except threading.BrokenBarrierError:
        status = 504
    count(-1)
    return status, {"result": {"sent": sent, "most": present["most"]}}


def follow_script(sent):
    script = sent.get("lisp") or sent["prompt"]
    attempts[script] += 1
    return 200, {"traces": [{"attempt": attempts[script]}]} | json.loads(script)[attempts[script] - 1]


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, reply = follow_script(sent) if self.path == "/script" else meet(sent)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 64


server = Server(("127.0.0.1", 0), Handler)
with open(sys.argv[1] + ".address", "w") as address:
    address.write("%s:%d" % server.server_address)
server.serve_forever()
