"""Runs AINL programs against what their comments expect.

    cases.py URL FILE...

A .md file holds a program in each `ainl` block, and any other file one after each `## title` line.

    # frame: JSON            the run's inputs
    # request: JSON          further members of the request; it is strict unless this says otherwise
    # => JSON                the result; several such lines are joined
    # fails: CODE [TEXT]     the failure's code, and text that its message holds
    # reports: CODE@LINE:COLUMN...   all that /validate says, or `nothing`
    # module: PATH           what follows is the source of that module

Each program that runs must also give the same outcome from its IR, with a trace, and from its recording.
"""

import json
import pathlib
import re
import sys

from client import Service, outcome, spelt


def programs(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".md":
        return [(block.splitlines()[0], block) for block in re.findall(r"^```ainl\n(.*?)^```", text, re.M | re.S)]
    parts = re.split(r"^## (.*)\n", text, flags=re.M)
    return list(zip(parts[1::2], parts[2::2])) or [(path.stem, text)]


def directive(text, name):
    return " ".join(re.findall(rf"^# {name} (.*)$", text, re.M))


def request_for(text):
    code, *modules = re.split(r"^# module: (.*)\n", text, flags=re.M)
    request = {"code": code, "modules": dict(zip(modules[::2], modules[1::2]))}
    request["frame"] = json.loads(directive(text, "frame:") or "{}")
    return request | json.loads(directive(text, "request:") or "{}")


def check_report(service, request, wanted):
    diagnostics = service.post("/validate", request)["diagnostics"]
    found = [f"{d['code']}@{d.get('lineno', 0)}:{d.get('span', {}).get('col_start', 0)}" for d in diagnostics]
    if (" ".join(found) or "nothing") != wanted:
        yield f"reports {' '.join(found) or 'nothing'}"


def check_other_ways(service, request, wanted):
    recorded = service.post("/run", request | {"record_calls": True, "trace": True, "trajectory": True})
    replies = {"traced": recorded}
    if "adapter_calls" in recorded:
        replies["replayed"] = service.post("/run", request | {"replay_log": recorded["adapter_calls"]})
        replies["from IR"] = service.post("/run", request | {"ir": service.post("/compile", request)["ir"]})
    for way, reply in replies.items():
        if outcome(reply) != wanted:
            yield f"{way}, gives {outcome(reply)}"


def check(service, text):
    request = request_for(text)
    result, failure, report = (directive(text, name) for name in ("=>", "fails:", "reports:"))
    if report:
        yield from check_report(service, request, report)
    if not result and not failure:
        yield from [] if report else ["expects nothing"]
        return
    code, _, message = failure.partition(" ")
    wanted = code or spelt(json.loads(result))
    reply = service.post("/run", request)
    if outcome(reply) != wanted or message not in reply.get("error", ""):
        yield f"gives {outcome(reply)} {reply.get('error', '')}"
    else:
        yield from check_other_ways(service, request, wanted)


def main(url, *paths):
    service = Service(url)
    cases = [(path, title, text) for path in map(pathlib.Path, paths) for title, text in programs(path)]
    problems = [f"{path.name}: {title}: {problem}" for path, title, text in cases for problem in check(service, text)]
    print(*problems, f"{len(cases)} programs, {len(problems)} problems", sep="\n")
    return 1 if problems or not cases else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
