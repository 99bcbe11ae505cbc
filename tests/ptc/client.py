"""Sends PTC-Lisp programs to a running service, over one connection."""

import http.client
import json
import urllib.parse


class Client:
    def __init__(self, url):
        self.connection = http.client.HTTPConnection(urllib.parse.urlsplit(url).netloc, timeout=60)

    def run(self, lisp, **fields):
        self.connection.request("POST", "/ptc/run", json.dumps({"lisp": lisp, **fields}))
        response = self.connection.getresponse()
        reply = json.loads(response.read())
        assert response.status == (200 if reply.get("ok") else 422), (lisp, response.status, reply)
        return reply
