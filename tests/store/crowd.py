"""Enqueues jobs and writes messages while a test breaks the service, then checks that each happened once.

    crowd.py MOCK_PREFIX COUNT SLEEP_MS URL...

Each job sleeps, POSTs its number to the mock, sleeps again, and puts it on a queue. After the first COUNT,
more trickle in until MOCK_PREFIX.calm exists. Prints how many jobs ended in each way.
"""

import collections
import concurrent.futures
import http.client
import json
import os
import pathlib
import sys
import threading
import time

PREFIX, COUNT, SLEEP_MS, URLS = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:]
API = pathlib.Path(PREFIX + ".address").read_text()
CODE = f'L1: R core.SLEEP {SLEEP_MS} R http.POST "http://{API}/ok" body R core.SLEEP {SLEEP_MS} R queue.Put "posted" n J n'
AUTHORIZATION = {"Authorization": "Bearer " + os.environ["TOKEN"]}
GIVE_UP_AT = time.monotonic() + 240
local = threading.local()
shunned_until = dict.fromkeys(URLS, 0)


def attempt(turn, method, path, body=None, headers=None):
    """The reply, or None if the service was down or said that it was."""
    assert time.monotonic() < GIVE_UP_AT, f"gave up at {method} {path}"
    url = min(URLS[turn % len(URLS) :] + URLS, key=lambda url: shunned_until[url] > time.monotonic())
    connection = vars(local).setdefault(url, http.client.HTTPConnection(url.removeprefix("http://"), timeout=5))
    try:
        connection.request(method, path, None if body is None else json.dumps(body), {**AUTHORIZATION, **(headers or {})})
        response = connection.getresponse()
        text = response.read()
    except (OSError, http.client.HTTPException):
        connection.close()
        shunned_until[url] = time.monotonic() + 5
    else:
        assert response.status in (200, 503), (method, path, response.status, text)
        if response.status == 200:
            return json.loads(text)
    time.sleep(0.05)
    return None


def insist(turn, *request):
    while (reply := attempt(turn, *request)) is None:
        turn += 1
    return reply


def submit(n):
    request = {"code": CODE, "strict": False, "frame": {"n": n, "body": {"n": n}}}
    job_id = insist(n, "POST", "/enqueue", request, {"Idempotency-Key": str(n)})["job_id"]
    return job_id, attempt(n, "POST", "/queues/written", n) is not None


def await_end(n, job_id):
    while (job := insist(n, "GET", f"/result/{job_id}?wait=3"))["status"] != "done":
        pass
    return job


def take_all(queue):
    def take(turn):
        return insist(turn, "POST", f"/queues/{queue}/get", {"visibility_timeout_s": 3600})["message"]["payload"]

    return collections.Counter(threads.map(take, range(insist(0, "GET", f"/queues/{queue}")["length"])))


def list_all():
    page = {"next": ""}
    while page["next"] is not None:
        page = insist(0, "GET", "/jobs?limit=1000&from=" + page["next"])
        yield from (job["job_id"] for job in page["jobs"])


with concurrent.futures.ThreadPoolExecutor(12) as threads:
    submitted = list(threads.map(submit, range(COUNT)))
    while not pathlib.Path(PREFIX + ".calm").exists():
        submitted.append(submit(len(submitted)))
        time.sleep(0.02)
    ids, acknowledged = zip(*submitted)
    jobs = list(threads.map(await_end, range(len(ids)), ids))
    written, posted = take_all("written"), take_all("posted")

with open(PREFIX + ".requests") as lines:
    posts = collections.Counter(json.loads(json.loads(line)["body"])["n"] for line in lines)
assert sorted(list_all()) == sorted(ids), "a retried request made a second job"
for n, job in enumerate(jobs):
    assert acknowledged[n] <= written[n] <= 1, f"message {n} is stored {written[n]} times"
    assert posted[n] <= posts[n] <= 1, (posts[n], posted[n], job)
    assert job["outcome"] in ("succeeded", "interrupted"), job
    if job["outcome"] == "succeeded":
        assert (job["result"]["out"], posted[n]) == (n, 1), (posted[n], job)
assert insist(0, "GET", "/usage")["unfinished_jobs"] == 0
totals = collections.Counter(job["outcome"] for job in jobs)
print(json.dumps({**totals, "run_again": sum(job["attempts"] > 1 for job in jobs)}))
