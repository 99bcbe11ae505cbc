"""Makes the adapter calls listed on stdin, a run each, and checks their results: see `calls` in state.bash.

In an expected result "*" matches anything, and an object with a member "..." may have others."""
import json
import socket
import sys


def matches(want, got):
    if isinstance(want, dict) and isinstance(got, dict):
        keys = set(want) - {"..."}
        has_keys = keys <= set(got) if "..." in want else keys == set(got)
        return has_keys and all(matches(want[key], got[key]) for key in keys)
    if isinstance(want, list) and isinstance(got, list):
        return len(want) == len(got) and all(map(matches, want, got))
    return want == "*" or (type(want) is type(got) and want == got)


def call(verb, arguments):
    address, token, fields = sys.argv[1:]
    frame = {f"a{i}": argument for i, argument in enumerate(arguments)}
    code = f"L1: R {verb} {' '.join(frame)} ->result J result"
    body = json.dumps({"code": code, "strict": False, "frame": frame, **json.loads(fields)})
    credentials = f"Authorization: Bearer {token}\r\n" if token else ""
    head = f"POST /run HTTP/1.0\r\nHost: {address}\r\n{credentials}Content-Length: {len(body)}\r\n\r\n"
    with socket.create_connection(address.split(":"), timeout=60) as connection:
        connection.sendall((head + body).encode())
        return json.loads(connection.makefile("rb").read().split(b"\r\n\r\n", 1)[1])


def holds(line):
    verb, rest = line.split(None, 1)
    arguments, end = json.JSONDecoder().raw_decode(rest)
    sign, want = rest[end:].strip().split(None, 1)
    reply = call(verb, arguments)
    if sign == "=>":
        held = reply.get("ok") and matches(json.loads(want), reply["out"])
    else:
        failure = reply.get("error_structured", {})
        held = failure.get("code") == "RUNTIME_ADAPTER_ERROR" and want in reply["error"].split(" [line=")[0]
    if not held:
        print(line[:300].strip(), "\n    got:", json.dumps(reply.get("error", reply.get("out", reply)))[:600])
    return held


results = [holds(line) for line in sys.stdin if line.strip()]
sys.exit(not (results and all(results)))
