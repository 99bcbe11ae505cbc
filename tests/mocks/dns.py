"""A DNS server on 127.0.0.1:53, for use inside a test's own network namespace.

    dns.py PREFIX

Answers A queries from PREFIX.zone, a JSON object that is read for each query: a name maps to a list of
addresses, or to "silent". Writes each name that it is asked for to PREFIX.queries.
"""

import json
import socket
import struct
import sys

prefix = sys.argv[1]
server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
server.bind(("127.0.0.1", 53))
queries = open(prefix + ".queries", "w", buffering=1)

while True:
    packet, client = server.recvfrom(512)
    labels, at = [], 12
    while packet[at]:
        labels.append(packet[at + 1 : at + 1 + packet[at]].decode())
        at += packet[at] + 1
    name = ".".join(labels).lower()
    print(name, file=queries)
    with open(prefix + ".zone") as zone:
        addresses = json.load(zone).get(name)
    if addresses == "silent":
        continue
    wants_ipv4 = packet[at + 1 : at + 3] == b"\0\1"
    answers = [b"\xc0\x0c" + struct.pack(">HHIH", 1, 1, 0, 4) + socket.inet_aton(a) for a in addresses or [] if wants_ipv4]
    flags = 0x8180 if addresses else 0x8183
    server.sendto(packet[:2] + struct.pack(">HHHHH", flags, 1, len(answers), 0, 0) + packet[12 : at + 5] + b"".join(answers), client)
