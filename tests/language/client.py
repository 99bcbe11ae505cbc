"""One connection to the service, for tests that make many requests."""

import http.client
import json
import urllib.parse


class Service:
    def __init__(self, url):
        self.connection = http.client.HTTPConnection(urllib.parse.urlsplit(url).netloc, timeout=100)

    def post(self, path, request):
        self.connection.request("POST", path, json.dumps(request))
        return json.loads(self.connection.getresponse().read())


def spelt(value):
    """Text that tells 1 from 1.0 from true, and keeps the order of keys."""
    return json.dumps(value, ensure_ascii=False)


def outcome(reply):
    """The result as text, or the failure's code."""
    return spelt(reply["out"]) if reply.get("ok") else reply.get("detail", reply)["error_structured"]["code"]
