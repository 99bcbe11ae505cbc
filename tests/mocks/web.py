"""A loopback HTTP server that behaves, or misbehaves, as its path says.

    web.py PREFIX [--host ADDRESS] [--port PORT] [--tls PEM]

Writes its address to PREFIX.address, and one JSON line for each request to PREFIX.requests.
"""

import argparse
import base64
import functools
import gzip
import http.server
import itertools
import json
import os
import socket
import ssl
import time
import urllib.parse

CONNECTIONS = itertools.count(1)
PATIENCE_S = 30  # No reply goes on for longer.

SPELLINGS = {
    "plain": lambda text: text.encode(),
    "upper": lambda text: text.upper().encode(),
    "base64": lambda text: base64.b64encode(text.encode()),
    "base64-1": lambda text: base64.b64encode(b"x" + text.encode() + b"yz"),
    "base64-2": lambda text: base64.urlsafe_b64encode(b"xy" + text.encode()),
    "hex": lambda text: text.encode().hex().encode(),
    "percent": lambda text: "".join(f"%{ord(c):02X}" for c in text).encode(),
    "json": lambda text: ('"' + "".join(f"\\u{ord(c):04x}" for c in text) + '"').encode(),
    "json-slashes": lambda text: json.dumps(text).replace("/", "\\/").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
}


@functools.cache
def packed(text, count):
    return gzip.compress(text.encode() * count)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.number = next(CONNECTIONS)

    def log_message(self, *_):
        pass

    def serve(self):
        url = urllib.parse.urlsplit(self.path)
        self.query = dict(urllib.parse.parse_qsl(url.query))
        self.seen = {
            "method": self.command,
            "path": self.path,
            "headers": {name.lower(): value for name, value in self.headers.items()},
            "body": self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(),
            "connection": self.number,
        }
        os.write(self.server.record, json.dumps(self.seen).encode() + b"\n")
        getattr(self, "path_" + url.path.strip("/"), self.path_ok)()

    do_GET = do_HEAD = do_OPTIONS = do_DELETE = do_POST = do_PUT = do_PATCH = serve

    def reply(self, body, status=200, content_type="application/json", **headers):
        self.send_response(status)
        for name, value in {"Content-Type": content_type, "Content-Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def reply_in_chunks(self, chunks, pause_s=0.0):
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            time.sleep(pause_s)
        self.wfile.write(b"0\r\n\r\n")

    def path_ok(self):
        self.reply(b'{"items": [1, 2]}', Set_Cookie="session=1")

    def path_echo(self):
        self.reply(json.dumps(self.seen).encode())

    def path_say(self):
        time.sleep(float(self.query.get("after", 0)))
        self.reply(self.query.get("body", "").encode(), int(self.query.get("status", 200)), self.query.get("type", "application/json"))

    def path_redirect(self):
        self.reply(b"", int(self.query.get("status", 302)), Location=self.query.get("to", self.path))

    def path_hangup(self):
        self.close_connection = True

    def path_raw(self):
        self.wfile.write(self.query["bytes"].encode())
        self.close_connection = True

    def path_bytes(self):
        self.reply(b"x" * int(self.query["count"]), content_type="text/plain")

    def path_gzip(self):
        self.reply(packed(self.query.get("of", "x"), int(self.query["count"])), content_type="text/plain", Content_Encoding="gzip")

    def path_coded(self):
        self.reply(gzip.compress(gzip.compress(b"x")), content_type="text/plain", Content_Encoding=self.query["as"])

    def path_chunks(self):
        self.reply_in_chunks(itertools.repeat(b"x" * 65536, 2000))

    def path_trickle(self):
        self.reply_in_chunks(itertools.repeat(b"x", PATIENCE_S * 20), 0.05)

    def path_headers(self):
        self.reply(b"", **{f"X-{n}": "y" for n in range(int(self.query["count"]))})

    def path_leak(self):
        credential = self.headers.get("Authorization", "")
        how = self.query["how"]
        if how == "chunks":
            self.reply_in_chunks([credential[:12].encode(), credential[12:].encode()], 0.02)
        elif how == "gzip":
            self.reply(gzip.compress(credential.encode()), Content_Encoding="gzip")
        elif how == "header":
            self.reply(b"", X_Seen=credential)
        elif how == "redirect":
            self.reply(b"", 302, Location=self.query["to"] + "?" + urllib.parse.quote(credential))
        else:
            self.reply(SPELLINGS[how](credential))


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 2048

    def server_bind(self):  # The inherited one looks up its own name.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)

    def handle_error(self, *_):  # Clients hang up on purpose.
        pass


def main(handler):
    parser = argparse.ArgumentParser()
    parser.add_argument("prefix")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--tls")
    options = parser.parse_args()
    server = Server((options.host, options.port), handler)
    server.record = os.open(options.prefix + ".requests", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    if options.tls:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(options.tls)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    with open(options.prefix + ".address", "w") as address:
        address.write("%s:%d" % server.socket.getsockname())
    server.serve_forever()


if __name__ == "__main__":
    main(Handler)
