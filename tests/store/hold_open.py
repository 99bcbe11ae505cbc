"""hold_open.py HOST:PORT COUNT PATH: sends that many GETs, says so, and reads no reply for 30 seconds."""

import resource
import socket
import sys
import time

host, port = sys.argv[1].split(":")
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
connections = [socket.create_connection((host, int(port))) for _ in range(int(sys.argv[2]))]
for connection in connections:
    connection.sendall(f"GET {sys.argv[3]} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
print("sent", flush=True)
time.sleep(30)
