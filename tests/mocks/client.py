"""A client that sends exactly the bytes it is given, and prints what comes back until the server closes.

    client.py HOST:PORT [--drip SECONDS] < REQUEST

With --drip it goes on to send one more byte at that interval, for at most 30 seconds.
"""

import select
import socket
import sys

host, port = sys.argv[1].rsplit(":", 1)
drip_s = float(sys.argv[3]) if len(sys.argv) > 3 else None
with socket.create_connection((host, int(port)), timeout=30) as connection:
    connection.sendall(sys.stdin.buffer.read())
    for _ in range(int(30 / drip_s) if drip_s else 0):
        if select.select([connection], [], [], drip_s)[0]:
            break
        connection.sendall(b"x")
    while chunk := connection.recv(65536):
        sys.stdout.buffer.write(chunk)
