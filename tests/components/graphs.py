"""Attaches seeded random graphs of components to the service at the URL, and checks their order and values."""

import json
import random
import sys
import urllib.request


def frozen(graph):
    placed = []
    while len(placed) < len(graph):
        placed.append(min(name for name, needs in graph.items() if name not in placed and set(needs) <= set(placed)))
    return placed


def component(name, needs):
    calls = " ".join(f"({need}/depth)" for need in needs)
    return {"id": name, "dependencies": needs, "source": f'(ns {name}) ; ")\n(defn depth [] (inc (max 0 {calls})))'}


generator = random.Random(6)
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
for size in 0, 1, 2, 5, 9, 14, 20, 20, 128:
    names = [f"c{number}" for number in generator.sample(range(1000), size)]
    graph = {name: generator.sample(names[:at], min(at, generator.randrange(3))) for at, name in enumerate(names)}
    depths = {}
    for name in names:
        depths[name] = 1 + max([0, *map(depths.get, graph[name])])
    order = frozen(graph)
    entries = [component(name, graph[name]) for name in generator.sample(names, size)]
    program = f"[(components) (map (comp :dependencies component) (components)) [{' '.join(f'({name}/depth)' for name in order)}]]"
    request = {"lisp": program, "manifest": {"version": 1, "workflow": {"components": entries}}}
    result = json.load(opener.open(f"{sys.argv[1]}/ptc/run", json.dumps(request).encode()))["result"]
    assert result == [order, [sorted(graph[name]) for name in order], [depths[name] for name in order]], graph
