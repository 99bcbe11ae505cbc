"""programs.py SEED FOLDER COUNT: writes random workflows that pass private values about, as FOLDER/N.ainl.

They use only what AINL 1.8.1 can run too, unless NESTED is set. Each reads the inputs _key and _pin, and has
the word SECRET wherever a literal is private.
"""
import os
import random
import sys

TEXTS = ["a", "b", "c"]
DICTS = ["d", "e"]
NESTED = "NESTED" in os.environ


def text(rng):
    plain = rng.choice(TEXTS * 3 + ["_key", "$_pin", "_own", '"plain"'])
    return f'(core.concat "n:" {plain})' if NESTED and rng.random() < 0.3 else plain


def step(rng, callee):
    name, holder, other = rng.choice(TEXTS), rng.choice(DICTS), rng.choice(DICTS)
    choices = [
        f"Set {name} {text(rng)}",
        f'Set {name} "clean"',
        'Set _own "SECRET"',
        f'X {name} core.concat "x:" {text(rng)}',
        f"R core.UPPER {text(rng)} ->{name}",
        f'X {holder} obj "k" {text(rng)}',
        f'X {holder} obj "_hidden" "SECRET"',
        f"Set {holder} {other}",
        f'X kept put {holder} "k" {text(rng)}',
        f'X kept put {holder} "_hidden" "SECRET"',
        f'X wrapped obj "inner" {holder}',
        f'X {name} get {holder} "k"',
        f'X {name} get {holder} "_hidden"',
        f"R core.STRINGIFY {rng.choice(DICTS + ['wrapped'])} ->{name}",
        f'R cache.SET "slot" {text(rng)} ->done',
        f'R cache.SET "slot" {rng.choice(TEXTS + DICTS + ["wrapped"])} ->done',
        f'R cache.GET "slot" ->{name}',
        'R ptc_runner run "(+ 1 2)" ->answer',
    ]
    if NESTED:
        choices += [f'Set kept [(put {holder} "k" {text(rng)})]', f'R ptc_runner run "data/{name}" ->answer']
    if callee:
        choices += [f"Call L{callee} ->{name}", f"Call L{callee} ->{name}", f"Set {name} _call_result"]
    return "  " + rng.choice(choices)


def label(rng, name, callee, ending):
    return [f"L{name}:"] + [step(rng, callee) for _ in range(rng.randint(1, 7))] + ending


def program(rng):
    start = ['L1:', '  Set _own "SECRET"', '  R cache.SET "slot" "clean" ->done', '  Set _call_result "clean"']
    start += [f'  Set {name} "clean"' for name in TEXTS] + [f'  X {name} obj "k" "clean"' for name in DICTS + ["wrapped"]]
    looping = [f"  X items arr {text(rng)} {text(rng)}", "  Loop items item ->Lbody ->Lafter"]
    failing = [f'  X bad core.concat "no:" {text(rng)}', "  R core.INT bad ->n", "  Err ->Lhandler", "  J n"]
    lines = start + label(rng, "1", "inner", looping)[1:]
    lines += label(rng, "body", None, [rng.choice(["", f"  X item core.concat item {text(rng)}"]), f"  Set {rng.choice(TEXTS)} item", f"  J {text(rng)}"])
    lines += label(rng, "after", "inner", rng.choice([failing, ["  J _loop_last"], ['  R cache.SET "slot" a ->done', "  J null"]]))
    lines += label(rng, "inner", None, [f"  J {text(rng)}"]) + ["Lhandler:", "  J _error"]
    return "\n".join(lines) + "\n"


seed, folder, count = sys.argv[1:]
for number in range(int(count)):
    with open(f"{folder}/{number}.ainl", "w") as file:
        file.write(program(random.Random(f"{seed}-{number}")))
