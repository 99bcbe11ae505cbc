"""memory_search.py PID WORD...: prints the words that are in the process's writable memory."""
import sys

pid, *words = sys.argv[1:]
with open(f"/proc/{pid}/maps") as maps, open(f"/proc/{pid}/mem", "rb") as memory:
    contents = b""
    for span, permissions, *_ in map(str.split, maps):
        start, end = (int(address, 16) for address in span.split("-"))
        if permissions == "rw-p":
            memory.seek(start)
            contents += memory.read(end - start)
print(*(word for word in words if word.encode() in contents))
