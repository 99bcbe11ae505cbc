"""scenarios.py NAME URL FOLDER: takes a browser through one scenario. SCREENSHOTS names a folder for pictures."""

import json
import os
import random
import sys
import time

from page import Page, holds, same
from webdriver import CONTROL, DOWN, END, ENTER, HOME, LEFT, RIGHT, SHIFT, TAB, chromium, eventually

MARKUP = "<img src=x onerror=window.ran=1><script>window.ran=1</script><b id=made>&amp;</b>"


def example(page):
    holds(page.text("#identity"), "needs no token")
    same(page.captions(".label"), ["L1", "Ladd", "Lship", "Lfree", "Lpaid"])
    same(page.captions(".reached"), [])
    holds(page.run(), "Succeeded in")
    same(json.loads(page.result()), {"total": 113, "shipping": 0})
    same(page.captions(".missed"), ["Lpaid", "J {total: total, shipping: 5}"])
    same(page.ports_taken(), ["after", "body", "then"])
    page.click("#row-4")
    holds(page.text("#step"), "line 7", "ran 2 times in")
    same(page.text("#step .value"), "113")
    holds(page.text("#row-4 .time"), "2 times, ", "s")
    page.picture("run")
    page.click("#trace-tab")
    same(page.texts("#trace-panel td:last-child")[:4], ["0", "89", "null", "113"])
    page.picture("trace")
    page.paste("#frame", '{"basket": []}')
    page.click("#graph-tab")
    page.run()
    same(page.ports_taken(), ["after", "else"])
    page.paste("#label", "Lfree")
    page.run()
    same(page.captions(".label.reached"), ["Lfree"])


def paths(page):
    compact = "w:\n  in: n\n  if n > 1:\n    size = 2\n  else:\n    size = 1\n  out size\n"
    for n, port, missed in (5, "then", "size = 1"), (0, "else", "size = 2"):
        page.run(compact, json.dumps({"n": n}))
        same([page.ports_taken(), page.captions(".missed")], [[port], [missed]])
        same(page.text("#row-2 .result"), json.dumps(n > 1))
    page.picture("compact")
    page.run("L1:\n Call L2 ->v\n Retry 2 0\n Err ->L3\n J v\nL2:\n Set a 1\n J (div a 0)\nL3:\n J _error\n")
    same(page.result(), '"division by zero"')
    same(page.ports_taken(), ["call", "err", "handler", "retry"])
    same([page.captions(".failed"), page.captions(".missed")], [["J (div a 0)"], ["J v"]])
    holds(page.text("#step"), "line 8", "division by zero")
    page.picture("handler")
    page.run("L1:\n Set a 1\n Err ->L2\n Set b 2\n J b\nL2:\n J 0\n")
    same([page.ports_taken(), page.captions(".missed")], [[], ["L2", "J 0"]])
    same(page.run('L9: R core.DIV 1 1 ->a R core.DIV a 0 ->b R core.CONCAT "x y" 1 ->c J c\nL20:\nJ 0'), "Failed")
    same(page.captions(".failed"), ["R core.DIV a 0 ->b"])
    same(page.captions(".missed"), ['R core.CONCAT "x y" 1 ->c', "J c", "L20", "J 0"])
    page.run('L1:\n R fanout.ALL [["cache", "GET", "unset"], ["core", "ADD", 2, 3]] ->all\n J all\n')
    page.click("#row-1")
    holds(page.text("#step"), "ran 1 time in")
    page.click("#trace-tab")
    same(sorted(page.texts("#trace-panel td:last-child")[:2]), ["cache.GET succeeded", "core.ADD succeeded"])
    page.click("#graph-tab")
    page.api("PUT", "/modules/tax.ainl", "LENTRY:\n  J (div 1 0)\nLEXIT_OK:\n  J null\n", "anyone")
    same(page.run("include tax.ainl\nL1:\n  Call tax/ENTRY ->x\n  J x\n"), "Failed")
    holds(page.text(".problems"), "tax.ainl, line 2")
    same([page.texts(".problems button"), page.captions(".failed")], [[], ["J (div 1 0)"]])


def compile_error(page):
    code = "L1:\n" + "  Set a 1\n" * 200 + '  X b concat "😀😀" (add $nothing 1)\n  R core.CONCTA a b\n  J a\n'
    for button in "#validate", "#run":
        same(page.submit(button, code), "Does not compile: 2 errors")
        holds(page.text(".problems"), "AINL_UNKNOWN_VERB", "did you mean `CONCAT`?")
        holds(page.text("#graph-note"), "no graph")
        for number, place in (1, [202, "$nothing"]), (2, [203, "core.CONCTA"]):
            page.click(f".problems li:nth-child({number}) button")
            same(page.selection(), place)
            same(page.texts("mark")[number - 1], place[1])
            eventually(lambda: str(place[0]) in page.text("#line-numbers").split(), "the line is in view")
    page.picture("compile-error")
    page.click("#strict")
    holds(page.submit("#validate"), "Valid, with")
    page.click("#strict")
    page.submit("#validate", "\ufeffL1: R core.CONCTA 1 ->a J a")
    page.click(".problems button")
    same(page.selection(), [1, "core.CONCTA"])
    same(page.submit("#validate", "L1: J 1"), "Valid")
    for frame in "[1]", '{"a": 1}, "code": "L1: J 2"', "{a: 1}":
        same(page.run("L1: J 1", frame), "The frame is not a JSON object")
        same(page.focused(), "frame")
    holds(page.run("L1: J 1", " \n"), "Succeeded")


def denials(page):
    call = 'L1:\n  Set a 1\n  R http.GET "http://%s/" ->reply\n%s  J (get reply "status")\nL2:\n  J "went on"\n'
    page.sign_in("minimal")
    same(page.run(call % (os.environ["LISTED"], "")), "Denied by policy: nothing ran")
    holds(page.text(".problems"), "POLICY_PRIVILEGE_TIER_FORBIDDEN", "network")
    same([len(page.captions(".denied")), page.captions(".reached")], [1, []])
    page.picture("policy")
    page.click(".problems button")
    same(page.selection()[0], 3)
    page.click("#sign-out")
    page.wait_for_text("#identity", "needs your")
    page.sign_in("acme")
    page.run()
    same([page.result(), page.texts(".problems")], ["200", []])
    same(page.run(call % (os.environ["UNLISTED"], "")), "A call was denied")
    holds(page.text(".problems .denied"), "line 3", "http host blocked by allowlist: 127.0.0.1", "allow_hosts")
    same(page.attributes(".step.denied", "id"), ["row-2"])
    page.picture("denied")
    page.run(call % (os.environ["UNLISTED"], "  Err ->L2\n"))
    same(page.result(), '"went on"')
    holds(page.text(".problems .denied"), "line 3", "blocked by allowlist", "handled")
    same(page.run('L1: R fs.READ "../x" ->a J a'), "A call was denied")
    same(page.attributes(".step.denied", "id"), ["row-1"])
    same(page.run('L1: R sqlite.QUERY "SELECT nonsense" ->a J a'), "Failed")
    same(page.run('w:\n  err "http host blocked by allowlist"\n'), "Failed")


def markup(page):
    def is_only_text(selector):
        page.wait_for_text(selector, MARKUP[:30])
        same(page.evaluate("document.querySelectorAll('main img, main script, main b, #made').length"), 0)
        same(page.evaluate("typeof window.ran"), "undefined")

    page.sign_in("acme")
    page.run(f'L1:\n  Set a "{MARKUP}"\n  Set b $b\n  J [a, b]\n', json.dumps({"b": {MARKUP: MARKUP}}))
    same(json.loads(page.result()), [MARKUP, {MARKUP: MARKUP}])
    for selector in "#outcome-body", "#graph .caption", "#step":
        is_only_text(selector)
    page.picture("markup")
    page.click("#trace-tab")
    page.click("#trace-panel summary")
    is_only_text("#trace-panel .value")
    same(page.run(f'w:\n  err "{MARKUP}"\n'), "Failed")
    is_only_text(".problems p")
    holds(page.run(f"L1:\n  {MARKUP}\n"), "Does not compile")
    is_only_text(".problems pre")
    for code in f'L1: J "{MARKUP}"', f'w:\n  err "{MARKUP}"\n':
        job = page.api("POST", "/enqueue", {"code": code}, "acme")["job_id"]
        page.api("GET", f"/result/{job}?wait=30", None, "acme")
        page.click("#jobs-tab")
        page.wait_for_text("#jobs", job[:8])
        page.click(f"#open-{job}")
        page.wait_for_text("#job", job)
        is_only_text("#job")


def tokens(page):
    holds(page.text("#identity"), "needs your tenant's token")
    page.picture("sign-in")
    same(page.run(), "Not served: status 401")
    page.press("é€" + ENTER)
    page.wait_for_text("#identity", "only ASCII")
    page.press("token-of-nobody" + ENTER)
    page.wait_for_text("#identity", "refused that token")
    page.sign_in("acme")
    page.run('L1: J (concat "of " "acme")')
    page.submit("#enqueue")
    page.wait_for_text("#jobs", "succeeded")
    page.paste("#code", 'L1: R core.SLEEP 1000 ->x J (concat "of " "acme")')
    page.click("#run")
    page.click("#sign-out")
    page.wait_for_text("#identity", "needs your")
    page.sign_in("minimal")
    page.wait_for_text("#jobs", "no such jobs")
    eventually(lambda: page.api("GET", "/usage", None, "acme")["running"] == 0, "acme's run ends")
    assert "of acme" not in page.text("main")
    page.devtools("Network.emulateNetworkConditions", offline=True, latency=0, downloadThroughput=0, uploadThroughput=0)
    same(page.run(), "No answer")
    page.devtools("Network.emulateNetworkConditions", offline=False, latency=0, downloadThroughput=0, uploadThroughput=0)
    page.check_conduct()
    page.open()
    holds(page.text("#identity"), "needs your tenant's token")


def tight_quota(page):
    page.sign_in("slow")
    time.sleep(1.1)  # Drawing the example took this second's run.
    holds(page.run(), "Succeeded")
    same(page.ports_taken(), ["after", "body", "then"])


def jobs_and_usage(page):
    page.sign_in("acme")
    same(page.submit("#enqueue"), "Enqueued")
    page.wait_for_text("#jobs", "succeeded")
    forbidden = {"code": 'L1: R cache.GET "k" ->x J x', "policy": {"forbidden_adapters": ["cache"]}}
    page.api("POST", "/enqueue", forbidden, "acme")
    page.submit("#enqueue", "L1: R core.SLEEP 25000 ->x J x")
    statuses = lambda: page.texts("#jobs td:nth-child(2)")
    eventually(lambda: statuses() == ["running", "failed", "succeeded"], "three jobs")
    page.click("#jobs tr:nth-child(2) button")
    page.wait_for_text("#job .denied", "POLICY_ADAPTER_FORBIDDEN")
    page.click("#jobs tr:nth-child(3) button")
    page.wait_for_text("#job .value", '"total":113')
    page.picture("jobs")
    page.click("#jobs [id^=cancel]")
    eventually(lambda: statuses()[0] == "cancelled", "the job is cancelled")
    same(page.text("#job .headline"), "This job is cancelled")
    page.click("#job-filter option:nth-child(4)")
    eventually(lambda: statuses() == ["succeeded"], "one job")
    page.click("#usage-tab")
    page.wait_for_text("#usage-panel", "Runs")
    shown = dict(zip(page.texts("#usage-panel dt"), page.texts("#usage-panel dd")))
    same(shown["Runs"], str(page.api("GET", "/usage", None, "acme")["runs"]))
    same([shown["storage_bytes"], shown["max_steps"], shown["cache"]], ["3 MiB", "5,000", "local_state"])
    page.picture("usage")


def keyboard(page):
    def tab_to(target, holding=""):
        for _ in range(20):
            page.press(TAB, holding)
            if page.focused() == target:
                return
        raise AssertionError(f"Tab does not reach {target}")

    page.sign_in("acme")
    same(page.focused(), "code")
    page.press("a", CONTROL)
    page.press(f"L1:{ENTER}Set n $n{ENTER}J (add n $typo)")
    tab_to("frame")
    page.press("a", CONTROL)
    page.press('{"n": 41}')
    page.press(ENTER, CONTROL + SHIFT)
    page.wait_for_text("#headline", "Does not compile")
    page.settle()
    tab_to("line 3")
    page.press(ENTER + "1")
    page.press(ENTER, CONTROL)
    page.wait_for_text("#outcome-body .value", "42")
    page.settle()
    tab_to("graph")
    page.press(HOME + DOWN + DOWN)
    chosen = page.element("#" + page.attributes("#graph", "aria-activedescendant")[0])
    same(page.command(chosen + "/computedrole"), "option")
    holds(page.command(chosen + "/computedlabel"), "line 3, J (add n 1), ran 1 time in", "value 42")
    page.press(ENTER)
    same(page.selection(), [3, ""])
    tab_to("enqueue")
    page.press(" ")
    page.wait_for_text("#jobs", "succeeded")
    tab_to(page.attributes("#jobs button", "id")[0])
    page.press(ENTER)
    page.wait_for_text("#job .value", "42")
    tab_to("jobs-tab", SHIFT)
    for key, tab in (RIGHT, "usage"), (RIGHT, "graph"), (LEFT, "usage"), (HOME, "graph"), (RIGHT, "trace"):
        page.press(key)
        same(page.attributes("[role=tabpanel]:not([hidden])", "id"), [f"{tab}-panel"])
        nodes = page.devtools("Accessibility.getFullAXTree")["nodes"]
        controls = [node for node in nodes if any(each["name"] == "focusable" for each in node.get("properties", []))]
        assert len(controls) > 10
        same([node["role"] for node in controls if not node["name"]["value"]], [])
    tab_to("sign-out", SHIFT)


def exact_values(page):
    values = '{"9":9007199254740993,"1":[2.0,-123456789012345678901234567890],"__proto__":{},"s":"\\\\\\",\\"out\\":]}"}'
    page.run("L1:\n  Set v $v\n  Set n (add $n 1)\n  J [n, v]\n", '{"n": 9007199254740994, "v": %s}' % values)
    same("".join(page.result().split()), f"[9007199254740995,{values}]")
    same(page.text("#row-2 .result"), "9007199254740995")
    page.submit("#enqueue")
    page.wait_for_text("#jobs", "succeeded")
    page.click("#jobs button")
    page.wait_for_text("#job .value", "9007199254740993")


def any_json(page):
    """Whatever a value holds, it comes out of a reply as it went in, and is laid out as Python would."""
    chance = random.Random(8)
    pieces = ["out", '"', "\\", ",", ":", "{", "}", "[", "]", " ", "\n", "é", "😀", ',"out":']
    text = lambda: "".join(chance.choices(pieces, k=chance.randrange(4)))

    def value(depth):
        members = [value(depth - 1) for _ in range(chance.randrange(4))] if depth else []
        kinds = [None, True, chance.getrandbits(chance.randrange(90)), -2.0, 1e300, text()]
        return chance.choice(kinds + [members, {text(): member for member in members}] * 3)

    values = [value(4) for _ in range(500)]
    texts = [json.dumps(each, ensure_ascii=False, indent=chance.choice([None, 1])) for each in values]
    decoys = [text() for _ in values]
    reply = ",".join(f'{{"decoy":{json.dumps(decoy)}, "out" : {each} }}' for decoy, each in zip(decoys, texts))
    script = """import("/console/json.js").then(({parseKeeping, indent}) =>
        parseKeeping(arguments[0], ["out"]).map(({decoy, out}) => [decoy, out, indent(out, 1e6)]))"""
    for got, decoy, written, each in zip(page.evaluate(script, f"[{reply}]"), decoys, texts, values, strict=True):
        same(got, [decoy, written, json.dumps(each, ensure_ascii=False, indent=2)])


def large(page):
    elements = lambda: page.evaluate("document.querySelectorAll('*').length")
    page.run("L1:\n  Set v0 0\n" + "".join(f"  X v{i + 1} add v{i} 1\n" for i in range(2000)) + "  J v2000\n")
    same(page.result(), "2000")
    page.click("#row-1")
    page.press(END)
    holds(page.text("#step"), "line 2003", "J v2000")
    page.click("#trace-tab")
    page.click("#trace-panel .pager button:nth-child(3)")
    same(page.text("#trace-panel .pager span"), "101–200 of 2002")
    assert elements() < 3000
    page.click("#graph-tab")
    page.run("".join(f"L{i}:\n  If false ->Lend ->L{i + 1}\n" for i in range(1, 2000)) + "L2000: J 1\nLend: J 2\n")
    same(page.texts(".problems p")[1], "max_depth exceeded")
    same(page.captions(".label.reached")[-1], "L50")
    same(page.attributes("[aria-selected=true].failed", "id"), page.attributes("#graph", "aria-activedescendant"))
    assert elements() < 3000
    page.picture("large")
    page.run("L1:\n  R core.RANGE 100000 ->a\n" + "  Set b a\n" * 1000 + "  J 1\n")
    holds(page.text("#graph-note"), "size limit")
    page.click("#graph")
    page.press(END)
    same([page.result(), page.captions(".step:not(.reached)")[-1], page.captions(".missed")], ["1", "J 1", []])
    page.run("L1:\n  R core.RANGE 800000 ->numbers\n  J numbers\n")
    assert len(page.result()) <= 20000 and page.result().startswith("[\n  0,\n  1,")
    page.click("#outcome-body button")
    path = f"{page.folder}/value.json"
    eventually(lambda: os.path.exists(path) and os.path.getsize(path) > 5_000_000, "the download")
    with open(path) as file:
        assert json.load(file) == list(range(800000))


def narrow_and_dark(page):
    background = lambda: page.evaluate("getComputedStyle(document.body).backgroundColor")
    light = background()
    page.set_screen(1200, 810, "dark")
    assert background() != light
    page.run()
    page.picture("dark")
    page.set_screen(340, 1500)
    page.submit("#enqueue")
    page.wait_for_text("#jobs", "succeeded")
    page.run()
    for tab in "graph", "trace", "jobs", "usage":
        page.click(f"#{tab}-tab")
        page.wait_for_text(f"#{tab}-panel", "s")
        same(page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth"), 0)
        page.picture(f"narrow-{tab}")


if __name__ == "__main__":
    name, service, folder = sys.argv[1:]
    with chromium(folder) as browser:
        page = Page(browser, service, folder)
        globals()[name](page)
        page.check_conduct()
