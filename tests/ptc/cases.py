"""cases.py URL FILE...: runs the examples in .clj files, or in the clojure blocks of Markdown files.

An example is a program, then `;=> PRINTED` or `;!! KIND TEXT`, where TEXT is part of the message or the hint.
"""

import pathlib
import re
import sys

from client import Client

EXAMPLE = re.compile(r"(.*?);(=>|!!) ([^\n]*)", re.DOTALL)


def examples(path):
    text = path.read_text(encoding="utf-8")
    blocks = re.findall(r"```clojure\n(.*?)```", text, re.DOTALL) if path.suffix == ".md" else [text]
    return [example for block in blocks for example in EXAMPLE.findall(block)]


def holds(reply, mark, wanted):
    if mark == "=>":
        return reply.get("printed") == wanted
    kind, _, text = wanted.partition(" ")
    error = reply.get("error", {})
    return error.get("kind") == kind and error["hint"] and text in f"{error['message']} {error['hint']}"


def main(url, *paths):
    client = Client(url)
    failures = 0
    for path in map(pathlib.Path, paths):
        assert examples(path), f"{path} has no examples"
        for lisp, mark, wanted in examples(path):
            reply = client.run(lisp, repl=True)
            if not holds(reply, mark, wanted):
                failures += 1
                print(f"{path.name}: {lisp.strip()}\n  want {wanted}\n  got  {reply.get('error') or reply['printed']}")
    return bool(failures)


sys.exit(main(*sys.argv[1:]))
