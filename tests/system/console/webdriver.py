"""Headless Chromium, through as much of the WebDriver protocol as the console's tests need."""

import base64
import contextlib
import json
import os
import re
import subprocess
import time
import urllib.error
import urllib.request

TAB, ENTER, SHIFT, CONTROL = "\ue004", "\ue007", "\ue008", "\ue009"
END, HOME, LEFT, UP, RIGHT, DOWN = "\ue010", "\ue011", "\ue012", "\ue013", "\ue014", "\ue015"

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


def send(method, url, body=None, headers={}):
    """Returns the JSON of a reply from loopback, whatever its status. A body that is a string is sent as it is."""
    data = None if body is None else (body if isinstance(body, str) else json.dumps(body)).encode()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        return json.load(opener.open(urllib.request.Request(url, data, headers, method=method), timeout=120))
    except urllib.error.HTTPError as refusal:
        return json.load(refusal)


def eventually(probe, what):
    deadline = time.monotonic() + 30
    while not (found := probe()):
        assert time.monotonic() < deadline, f"never happened: {what}"
        time.sleep(0.03)
    return found


class Browser:
    def __init__(self, url):
        self.url = url

    def command(self, path, body=None, method=None):
        value = send(method or ("GET" if body is None else "POST"), self.url + path, body)["value"]
        assert not (isinstance(value, dict) and "stacktrace" in value), f"{path}: {value['message']}"
        return value

    def devtools(self, name, **params):
        return self.command("/goog/cdp/execute", {"cmd": name, "params": params})

    def evaluate(self, expression, *arguments):
        return self.command("/execute/sync", {"script": f"return {expression}", "args": arguments})

    def element(self, selector):
        found = self.command("/element", {"using": "css selector", "value": selector})
        return "/element/" + next(iter(found.values()))

    def click(self, selector):
        self.command(self.element(selector) + "/click", {})

    def texts(self, selector):
        return self.evaluate("Array.from(document.querySelectorAll(arguments[0]), (e) => e.textContent)", selector)

    def text(self, selector):
        return "".join(self.texts(selector))

    def attributes(self, selector, name):
        script = "Array.from(document.querySelectorAll(arguments[0]), (e) => e.getAttribute(arguments[1]))"
        return self.evaluate(script, selector, name)

    def wait_for_text(self, selector, part):
        eventually(lambda: part in self.text(selector), f"{part!r} in {selector}")

    def focused(self):
        return self.evaluate("document.activeElement.id || document.activeElement.textContent")

    def press(self, keys, holding=""):
        strokes = [("keyDown", key) for key in holding]
        strokes += [(kind, key) for key in keys for kind in ("keyDown", "keyUp")]
        strokes += [("keyUp", key) for key in holding]
        actions = [{"type": kind, "value": key} for kind, key in strokes]
        self.command("/actions", {"actions": [{"type": "key", "id": "keyboard", "actions": actions}]})

    def paste(self, selector, text):
        script = """((field, text) => { field.value = text; field.dispatchEvent(new Event("input")); })
                    (document.querySelector(arguments[0]), arguments[1])"""
        self.evaluate(script, selector, text)

    def set_screen(self, width, height, scheme="light"):
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def screenshot(self, path):
        with open(path, "wb") as file:
            file.write(base64.b64decode(self.command("/screenshot")))

    def log(self, kind):
        return self.command("/se/log", {"type": kind})


@contextlib.contextmanager
def chromium(folder):
    """The profile and the downloads go in `folder`."""
    driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True)
    try:
        port = next(found[1] for line in driver.stdout if (found := re.search(r"successfully on port (\d+)", line)))
        wanted = {
            "goog:chromeOptions": {
                "args": [*FLAGS, f"--user-data-dir={folder}/profile"],
                "prefs": {"download.default_directory": folder},
            },
            "goog:loggingPrefs": {"browser": "ALL", "performance": "ALL"},
        }
        browser = Browser(f"http://127.0.0.1:{port}/session")
        browser.url += "/" + browser.command("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]
        try:
            yield browser
        finally:
            browser.command("", method="DELETE")
    finally:
        driver.terminate()
        driver.wait()
