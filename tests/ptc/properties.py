"""properties.py URL NAME: compares the evaluator with Python on seeded random input, or fuzzes it."""

import datetime
import json
import random
import sys

from client import Client

CHANCE = random.Random(20270104)


def agree(client, lisp, wanted, **fields):
    reply = client.run(lisp, **fields)
    assert reply.get("result") == wanted, (lisp[:2000], reply.get("error"))


def vectors(client):
    """Each step changes an earlier version, and every version must stay what it was."""
    steps = {
        "(conj v n)": lambda v, n: [*v, n],
        "(cons n v)": lambda v, n: [n, *v],
        "(rest v)": lambda v, n: v[1:],
        "(drop-last 3 v)": lambda v, n: v[:-3],
        "(into v (range n))": lambda v, n: [*v, *range(n)],
        "(concat (range n) v)": lambda v, n: [*range(n), *v],
        "(drop n v)": lambda v, n: v[n:],
        "(if (< n (count v)) (assoc v n -1) v)": lambda v, n: [-1 if i == n else x for i, x in enumerate(v)],
    }
    versioned(client, steps, [], "[]", "identity", lambda v: v)


def maps(client):
    steps = {
        "(assoc v n (count v))": lambda v, n: {**v, n: len(v)},
        "(dissoc v n)": lambda v, n: {k: x for k, x in v.items() if k != n},
        "(merge v (zipmap (range n) (repeat n)))": lambda v, n: {**v, **dict.fromkeys(range(n), n)},
        "(apply dissoc v (range 0 n 2))": lambda v, n: {k: x for k, x in v.items() if k >= n or k % 2},
        "(apply dissoc v (range n))": lambda v, n: {k: x for k, x in v.items() if k >= n},
        "(update v n (fnil inc 0))": lambda v, n: {**v, n: v.get(n, 0) + 1},
    }
    versioned(client, steps, {}, "{}", "entries", lambda v: [list(entry) for entry in sorted(v.items())])


def versioned(client, steps, empty, empty_source, show_source, show):
    for _ in range(4):
        versions, plan = [empty], []
        for _ in range(250):
            base = max(0, len(versions) - CHANCE.choice([1, 1, 1, 2, 5]))
            step, n = CHANCE.randrange(len(steps)), CHANCE.randrange(CHANCE.choice([4, 40, 400]))
            versions.append(list(steps.values())[step](versions[base], n))
            plan.append([base, step, n])
        functions = " ".join(f"(fn [v n] {source})" for source in steps)
        lisp = f"""(def steps [{functions}])
            (map {show_source} (reduce (fn [all [base step n]] (conj all ((nth steps step) (nth all base) n)))
                                       [{empty_source}] data/plan))"""
        agree(client, lisp, [show(version) for version in versions], context={"plan": plan})


def integers(client):
    def number():
        return CHANCE.choice([-1, 1]) * (2 ** CHANCE.choice([0, 31, 53, 62, 63, 64, 200]) + CHANCE.randrange(-2, 3))

    def results(a, b):
        quot = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        return [a + b, a - b, a * b, quot, a - quot * b, a % b, a & b, a ^ b, a >> 3, a < b, a < float(b), str(a)]

    pairs = [(number(), number() or 1) for _ in range(1000)]
    lisp = """(for [[a b] data/pairs] [(+ a b) (- a b) (* a b) (quot a b) (rem a b) (mod a b) (bit-and a b)
                (bit-xor a b) (bit-shift-right a 3) (< a b) (< a (double b)) (str a)])"""
    agree(client, lisp, [results(a, b) for a, b in pairs], context={"pairs": pairs})


def dates(client):
    epoch = datetime.date(1970, 1, 1)
    days = [CHANCE.randrange(-719162, 2932896) for _ in range(2000)] + list(range(10950, 11400))
    lisp = """(for [n data/days :let [date (.plusDays (LocalDate/parse "1970-01-01") n)]]
                [date (.toEpochDay (LocalDate/parse (str date)))])"""
    agree(client, lisp, [[(epoch + datetime.timedelta(n)).isoformat(), n] for n in days], context={"days": days})


def graphemes(client):
    """Indexes are visited in random order, because the evaluator remembers where it has been."""
    characters = list("plain start") + CHANCE.choices(["a", "b", "é", "e\u0301", "👍🏽", "🇸🇪", "\r\n"], k=600)
    places = [CHANCE.randrange(len(characters)) for _ in range(500)]
    lisp = "(for [i data/places :let [s data/s c (nth s i)]] [c (subs s i (+ i 3)) (index-of s c i) (count s)])"
    wanted = [[characters[i], "".join(characters[i : i + 3]), i, len(characters)] for i in places]
    agree(client, lisp, wanted, context={"s": "".join(characters), "places": places})
    lisp = "(for [i data/places :let [s data/s at (.length (subs s 0 i))]] [at (.indexOf s (nth s i) at) (.substring s 0 at)])"
    starts = ["".join(characters[:i]) for i in places]
    wanted = [[units := len(start.encode("utf-16-le")) // 2, units, start] for start in starts]
    agree(client, lisp, wanted, context={"s": "".join(characters), "places": places})


def sorting(client):
    rows = [{"k": CHANCE.randrange(20), "i": i} for i in range(1000)]
    rising, falling = (sorted(rows, key=lambda row: row["k"], reverse=reverse) for reverse in (False, True))
    lisp = "(for [order [:asc < <= compare :desc > >= #(- %2 %1)]] (sort-by :k order data/rows))"
    agree(client, lisp, [rising] * 4 + [falling] * 4, context={"rows": rows})


def json_text(client):
    def value(depth):
        scalars = [None, True, CHANCE.getrandbits(80), CHANCE.random() * 1e9, 'a"\\\n\0é😀', ""]
        items = [value(depth - 1) for _ in range(CHANCE.randrange(4) * bool(depth))]
        return CHANCE.choice([CHANCE.choice(scalars), items, {f"k{i}é": x for i, x in enumerate(items)}])

    values = [value(4) for _ in range(200)]
    lisp = "(map (comp json/parse-string json/generate-string json/parse-string) data/texts)"
    agree(client, lisp, values, context={"texts": [json.dumps(x) for x in values]})


VALUES = r"""nil true 0 1 -1 2 17 9223372036854775807 -9223372036854775808 99999999999999999999 0.5 -1e300 ##NaN ##Inf
    "" "a" "é😀\r\n" "%5.2f%s" :a 'x [] [1,2,3] [[:a,1],nil] (range,40) {} {:a,1,"b",{:c,[2]}} #{} #{1,:a} #"(a)|b*"
    inc vector (fn[&,xs],xs) (repeat,1) (reduced,1) (LocalDate/parse,"2024-02-29") (java.util.Date.,-1) [x,1] x
    {:keys,[x]} & (x,[y],y) (Instant/parse,"2024-02-29T00:00:00.5Z")""".split()


def fuzz(client, rounds=1):
    """Every name, on arguments of every type, and then damaged: any answer will do, but the worker must give one."""
    names = client.run('(apropos "")')["result"]
    assert len(names) > 350
    for name in names * int(rounds):
        lisp = f"(let [x 1] ({name} {' '.join(CHANCE.choices(VALUES, k=CHANCE.choice([1, 1, 2, 2, 2, 3, 3, 4])))}))"
        if CHANCE.random() < 0.1:
            at = CHANCE.randrange(len(lisp))
            lisp = lisp[:at] + CHANCE.choice("()[]{}#\\\"';%\0é") + lisp[at + 1 :]
        reply = client.run(lisp, repl=True, limits={"max_time_ms": 2000, "max_memory_bytes": 1000000})
        assert reply["ok"] or reply["error"].get("hint"), (lisp, reply)


globals()[sys.argv[2]](Client(sys.argv[1]), *sys.argv[3:])
