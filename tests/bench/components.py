"""What attaching the largest environment costs, and what its presence costs a program that does not use it."""

import json
import pathlib
import statistics
import tempfile
import time

from harness import Client, service

COUNT = 128
DEFINITION = """
;; Rule {n} of this component.
(defn rule-{n} "Totals the rows above a threshold."
  {{:signature "(rows [:map], least :float) -> :float" :effect :read}}
  [rows least]
  (->> rows (filter #(> (:amount %) least)) (map :amount) (reduce + {n})))
"""


def source(number):
    text = f'(ns c{number} "Generated.")\n(defn depth [] (inc {f"(c{number - 1}/depth)" if number else 0}))\n'
    for n in range(1000):
        if len(text) + len(more := DEFINITION.format(n=n)) > 2_000_000 // COUNT:
            return text.ljust(2_000_000 // COUNT)
        text += more
    raise AssertionError("the component never filled")


def manifest(key, value_of):
    entries = [{"id": f"c{n}", key: value_of(n), "dependencies": [f"c{d}" for d in range(max(n - 4, 0), n)]} for n in range(COUNT)]
    return {"version": 1, "workflow": {"components": entries}}


def medians_ms(cases, rounds):
    """The cases take turns, so that a busy moment falls on all alike."""
    times = [[] for _ in cases]
    for _ in range(rounds):
        for taken, (client, body) in zip(times, cases):
            start = time.perf_counter()
            client.send_raw("/ptc/run", body)
            taken.append((time.perf_counter() - start) * 1000)
    return list(map(statistics.median, times))


def components(_):
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        for n in range(COUNT):
            (folder / f"c{n}.clj").write_text(source(n))
        (folder / "ptc.json").write_text(json.dumps(manifest("path", "c{}.clj".format)))
        with service({"bench": {"ptc": {"manifest": str(folder / "ptc.json")}}, "plain": {}}) as (url, _):
            bench, plain = Client(url), Client(url, "plain")
            every = {"lisp": f"(c{COUNT - 1}/depth)"}
            if bench.send("/ptc/run", every)["result"] != COUNT:
                raise SystemExit("the components gave a wrong result")
            cases = {
                "installed, calling one": (bench, {"lisp": "(c0/depth)"}),
                "installed, calling all": (bench, every),
                "sent, calling all": (plain, json.dumps(every | {"manifest": manifest("source", source)}).encode()),
                "installed, compiling every definition": (bench, every | {"check": True}),
            }
            small = {"lisp": "(+ 1 2)"}
            without, unused = medians_ms([(plain, small), (bench, small)], 500)
            yield "PTC-Lisp beside 128 installed components, using none", f"{unused:.2f} ms", f"{without:.2f} ms with none installed"
            for case, request in cases.items():
                without, taken = medians_ms([(plain, small), request], 40)
                yield f"128 components of 2 MB, {case}", f"{taken:.1f} ms", f"adds {taken - without:.1f} ms"
