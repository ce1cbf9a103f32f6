#!/usr/bin/python3
"""Opens a page in headless Chromium and takes some steps. Prints each answer as a line of JSON.

    browse.py PAGE[#FRAGMENT] STEP...

    ask EXPRESSION          the value of some JavaScript
    point SELECTOR X Y      move the mouse to these fractions of an element
    click SELECTOR
    drag SELECTOR X0 X1     along the middle of an element
    key KEY
    size WIDTH HEIGHT
    dark
    png FILE, pdf FILE      what the window shows; the printed page
    open PAGE[#FRAGMENT]    another page

It fails if the page throws, breaks its Content-Security-Policy, opens a dialog or fetches anything.
"""

import base64
import inspect
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

FLAGS = [
    "--headless",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--hide-scrollbars",
    "--no-first-run",
    "--remote-debugging-pipe",
]
# The browser itself acts on these, and needs more than their names.
BROWSER_KEYS = {"Enter": {"text": "\r"}, "Tab": {"windowsVirtualKeyCode": 9}}
TROUBLES = ("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening")


class Browser:
    """Speaks the DevTools protocol, which Chromium reads from descriptor 3 and writes to 4."""

    def __init__(self, profile):
        flags = FLAGS + [f"--user-data-dir={profile}"] + ["--no-sandbox"] * (os.geteuid() == 0)
        shell = 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
        self.process = subprocess.Popen(
            ["sh", "-c", shell, "sh", *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.messages = self.read()
        self.session = {}
        self.calls = self.loads = 0

    def start(self):
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.size(1200, 800)

    def read(self):
        rest = b""
        while data := self.process.stdout.read1():
            *whole, rest = (rest + data).split(b"\0")
            yield from map(json.loads, whole)
        sys.exit("chromium has ended")

    def receive(self):
        message = next(self.messages)
        method = message.get("method")
        fetches = method == "Network.requestWillBeSent" and message["params"]["type"] != "Document"
        if method in TROUBLES or fetches or "error" in message:
            sys.exit(json.dumps(message))
        self.loads += method == "Page.loadEventFired"
        return message

    def call(self, method, **params):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self.receive()).get("id") != self.calls:
            pass
        return message["result"]

    def evaluate(self, expression):
        """Lets the page draw first."""
        frame = "await new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
        answer = self.call(
            "Runtime.evaluate",
            expression=f"(async () => {{ {frame}; return {expression}; }})()",
            awaitPromise=True,
            returnByValue=True,
        )
        if "exceptionDetails" in answer:
            sys.exit(json.dumps(answer))
        return answer["result"].get("value")

    def mouse(self, kind, selector, x, y):
        element = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{element}.scrollIntoView({{ block: 'center' }})")
        box = self.evaluate(f"{element}.getBoundingClientRect().toJSON()")
        self.call(
            "Input.dispatchMouseEvent",
            type=kind,
            x=box["x"] + float(x) * box["width"],
            y=box["y"] + float(y) * box["height"],
            button="none" if kind == "mouseMoved" else "left",
            clickCount=1,
        )

    def open(self, page):
        path, _, fragment = page.partition("#")
        for url in ("about:blank", f"{Path(path).resolve().as_uri()}#{fragment}"):
            loads = self.loads
            self.call("Page.navigate", url=url)
            while self.loads == loads:
                self.receive()

    def ask(self, expression):
        print(json.dumps(self.evaluate(expression)))

    def point(self, selector, x, y):
        self.mouse("mouseMoved", selector, x, y)

    def drag(self, selector, start, end):
        self.mouse("mousePressed", selector, start, 0.5)
        self.mouse("mouseReleased", selector, end, 0.5)

    def click(self, selector):
        self.drag(selector, 0.5, 0.5)

    def key(self, key):
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, **BROWSER_KEYS.get(key, {}))

    def size(self, width, height):
        metrics = {"width": int(width), "height": int(height), "deviceScaleFactor": 1}
        self.call("Emulation.setDeviceMetricsOverride", mobile=False, **metrics)

    def dark(self):
        scheme = {"name": "prefers-color-scheme", "value": "dark"}
        self.call("Emulation.setEmulatedMedia", features=[scheme])

    def save(self, method, path):
        self.evaluate("null")
        Path(path).write_bytes(base64.b64decode(self.call(method)["data"]))

    def png(self, path):
        self.save("Page.captureScreenshot", path)

    def pdf(self, path):
        self.save("Page.printToPDF", path)


def main():
    words = iter(["open", *sys.argv[1:]])
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(profile)
        # Chromium ends when its pipe is closed.
        with browser.process:
            browser.start()
            for word in words:
                step = getattr(browser, word)
                step(*[next(words) for _ in inspect.signature(step).parameters])


if __name__ == "__main__":
    main()
