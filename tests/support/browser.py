"""Headless Chromium, driven through its DevTools pipe, for pages on disk."""

import base64
import itertools
import json
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager

import pytest

_HUNG_AFTER = 600
_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe"),
)


class Tab:
    def __init__(self, process):
        self._process, self._numbers, self._session = process, itertools.count(1), {}
        #: What the browser has reported since the page was opened.
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log", "DOM", "CSS"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (reply := self._read()).get("id") != number:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def open(self, path, *, scheme="light", width=1200):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.call("Page.navigate", url=path.resolve().as_uri())
        while not self.reported("Page.loadEventFired"):
            self._read()

    def reported(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def value(self, expression):
        """DevTools may run a script in a page that may run none itself."""
        outcome = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in outcome, outcome
        return outcome["result"].get("value")

    def fonts(self, selector):
        """The families that the element's text was really drawn in."""
        root = self.call("DOM.getDocument")["root"]["nodeId"]
        node = self.call("DOM.querySelector", nodeId=root, selector=selector)
        return {font["familyName"] for font in self.call("CSS.getPlatformFontsForNode", **node)["fonts"]}

    def screenshot(self, path, top=0, height=800):
        clip = {"x": 0, "y": top, "width": self.value("innerWidth"), "height": height, "scale": 1}
        picture = self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        path.write_bytes(base64.b64decode(picture["data"]))

    def _read(self):
        text = bytearray()
        while (byte := self._process.stdout.read(1)) != b"\0":
            assert byte, "Chromium has quit"
            text += byte
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message


@contextmanager
def browser(profile):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    # Chromium refuses to start as root with its sandbox on.
    flags = [*_FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
    # It reads commands from descriptor 3, and answers on 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", chromium, *flags]
    # It brings its own allocator, so it is not given one that was preloaded for torch.
    environment = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        (watchdog := threading.Timer(_HUNG_AFTER, process.kill)).start()
        try:
            yield Tab(process)
        finally:
            watchdog.cancel()
            process.terminate()
