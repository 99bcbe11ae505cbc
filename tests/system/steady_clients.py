"""Posts one request over and over, never retrying, and prints how many replies there were of each kind.

    steady_clients.py PORT TOKEN BODY STOP_FILE

Half of the clients keep their connections for as long as the service lets them. It ends when STOP_FILE exists.
"""

import collections
import concurrent.futures
import http.client
import json
import os
import sys
import time

CLIENTS = 4
PATIENCE_S = 120

port, token, body, stop_file = sys.argv[1:]
deadline = time.monotonic() + PATIENCE_S


def client(number):
    outcomes = collections.Counter()
    connection = http.client.HTTPConnection("127.0.0.1", int(port), timeout=30)
    while not os.path.exists(stop_file) and time.monotonic() < deadline:
        try:
            connection.request("POST", "/run", body, {"Authorization": f"Bearer {token}"})
            reply = connection.getresponse().read().decode()
            outcomes["ok" if json.loads(reply).get("ok") else reply[:200]] += 1
        except (OSError, http.client.HTTPException) as error:
            outcomes[repr(error)] += 1
            connection.close()
        if number % 2:
            connection.close()
    return outcomes


with concurrent.futures.ThreadPoolExecutor(CLIENTS) as pool:
    print(json.dumps(sum(pool.map(client, range(CLIENTS)), collections.Counter())))
