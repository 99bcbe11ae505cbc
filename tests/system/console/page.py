"""The console as a user works it, and what must hold whatever the user does."""

import json
import os

from webdriver import ENTER, Browser, eventually, send

WATCH = """
    window.violations = [];
    document.addEventListener("securitypolicyviolation", (event) => violations.push(event.violatedDirective));
"""


def same(got, expected):
    assert got == expected, f"expected: {expected!r}\n     got: {got!r}"


def holds(text, *parts):
    for part in parts:
        assert part in text, f"{part!r} is not in {text[:2000]!r}"


class Page(Browser):
    def __init__(self, browser, service, folder):
        super().__init__(browser.url)
        self.service = service
        self.folder = folder
        self.set_screen(1200, 810)
        self.devtools("Page.addScriptToEvaluateOnNewDocument", source=WATCH)
        self.open()

    def open(self):
        self.command("/url", {"url": self.service + "/console"})
        eventually(lambda: self.text("#identity"), "the page starts")
        self.settle()

    def settle(self):
        eventually(lambda: self.attributes("#run", "aria-disabled") != ["true"], "the page is idle")

    def sign_in(self, tenant):
        same(self.focused(), "token")
        self.press(f"token-of-{tenant}{ENTER}")
        self.wait_for_text("#identity", f"Signed in as {tenant}")
        self.settle()

    def submit(self, button, code=None, frame="{}"):
        """Returns the headline."""
        if code is not None:
            self.paste("#code", code)
            self.paste("#frame", frame)
        self.click(button)
        self.settle()
        return self.text("#headline")

    def run(self, code=None, frame="{}"):
        return self.submit("#run", code, frame)

    def result(self):
        return self.text("#outcome-body .value")

    def captions(self, selector):
        return self.texts(f"#graph {selector} .caption")

    def ports_taken(self):
        return sorted(port for port in self.attributes("#graph .edge.taken", "data-port") if port != "next")

    def selection(self):
        """The cursor's line, and what is selected."""
        same(self.focused(), "code")
        return self.evaluate(
            """(({value, selectionStart: start, selectionEnd: end}) =>
                [value.slice(0, start).split("\\n").length, value.slice(start, end)])(document.activeElement)"""
        )

    def api(self, method, path, body, tenant):
        headers = {"Authorization": f"Bearer token-of-{tenant}", "Content-Type": "application/json"}
        return send(method, self.service + path, body, headers)

    def picture(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            self.screenshot(f"{folder}/{name}.png")

    def check_conduct(self):
        """No violation of the policy, no error in a script, no request elsewhere, and no token left about."""
        same(self.evaluate("violations"), [])
        same([entry for entry in self.log("browser") if entry["source"] != "network"], [])
        events = [json.loads(entry["message"])["message"] for entry in self.log("performance")]
        requests = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
        urls = [each["request"]["url"] for each in requests if each["documentURL"].startswith(self.service)]
        assert self.service + "/console/main.js" in urls
        same([url for url in urls if not url.startswith(self.service + "/") or "token-of" in url], [])
        same(self.evaluate("location.href"), self.service + "/console")
        same(self.evaluate("[localStorage.length, sessionStorage.length, document.cookie]"), [0, 0, ""])
        same(self.evaluate("indexedDB.databases()"), [])
        same(self.evaluate("document.getElementById('token').value"), "")
        assert "token-of" not in self.command("/source")
