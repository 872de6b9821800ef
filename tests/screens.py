"""Drive Chromium and Firefox alike, with a real keyboard, mouse and fingers, over WebDriver BiDi.

Playwright, which `browser.py` uses, cannot drive the Firefox that Debian ships.
"""

import itertools
import json
import os
import re
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager

from tests.browser import PROGRAMS, QUIET
from tests.conftest import missing, need

SIZES = {"projector": (1280, 720), "phone": (375, 667)}  # the phone is in the dark
KEYS = {"Tab": 0xE004, "Enter": 0xE006, "Shift": 0xE008, "Escape": 0xE00C, "PageUp": 0xE00E}
KEYS |= {"PageDown": 0xE00F, "End": 0xE010, "Home": 0xE011, "ArrowLeft": 0xE012}
KEYS |= {"ArrowUp": 0xE013, "ArrowRight": 0xE014, "ArrowDown": 0xE015}
# Under remote control Firefox turns off its updates and telemetry. These stop what is left.
QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "dom.push.connection.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
# The height on the screen of the smallest letters that are laid out, in px.
SMALLEST_TEXT = """(selector) => {
    const sizes = [...document.querySelectorAll(`${selector} *`)]
        .filter((part) => [...part.childNodes].some((n) => n.nodeType === 3 && n.data.trim()))
        .filter((part) => part.getBoundingClientRect().width > 0)
        .map((part) => {
            const text = part.closest("text");
            const zoom = text ? text.getScreenCTM().a : 1;
            return parseFloat(getComputedStyle(part).fontSize) * zoom;
        });
    return Math.min(...sizes);
}"""


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or missing(names[0])


def wait_for(find, what):
    deadline = time.monotonic() + 120
    while not (found := find()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.05)
    return found


def firefox(folder, dark):
    """Its command, the words in which it tells its port, and what to ask of the session."""
    settings = QUIET_FIREFOX | {"layout.css.prefers-color-scheme.content-override": int(not dark)}
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in settings.items())
    (folder / "user.js").write_text("".join(lines))
    command = [program("firefox-esr", "firefox"), "--headless", "--no-remote", "--profile", folder]
    return [*command, "--remote-debugging-port=0"], r"ws://127.0.0.1:(\d+)", {}


def chromium(folder, dark):
    flags = [*QUIET, "--headless", f"--user-data-dir={folder}"]
    flags.append(f"--blink-settings=preferredColorScheme={int(not dark)}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # it will not start as root without
    options = {"goog:chromeOptions": {"binary": program(*PROGRAMS), "args": flags}}
    return [program("chromedriver"), "--port=0"], r"successfully on port (\d+)", options


@contextmanager
def started(browser, size, folder):
    """A Screen of "chromium" or "firefox", with its profile in `folder`."""
    websocket = need("websocket")
    launch = {"chromium": chromium, "firefox": firefox}[browser]
    command, announcement, options = launch(folder, dark=size == "phone")
    log = folder / "log.txt"
    with ExitStack() as stack:
        output = stack.enter_context(log.open("w"))
        process = stack.enter_context(subprocess.Popen(command, stdout=output, stderr=output))
        stack.callback(process.terminate)
        port = wait_for(lambda: re.search(announcement, log.read_text()), browser)[1]
        address = f"ws://127.0.0.1:{port}/session"
        socket = websocket.create_connection(address, timeout=120, suppress_origin=True)
        stack.callback(socket.close)
        screen = Screen(socket, options, *SIZES[size])
        stack.callback(screen.send, "browser.close")
        yield screen


class Screen:
    def __init__(self, socket, options, width, height):
        self.socket, self.ids, self.complaints = socket, itertools.count(), []
        self.width, self.height, self.is_phone = width, height, width < height
        self.send("session.new", capabilities={"alwaysMatch": options})
        self.tab = self.send("browsingContext.create", type="tab")["context"]
        events = ["log.entryAdded", "network.beforeRequestSent"]
        self.send("session.subscribe", events=events, contexts=[self.tab])
        viewport = {"width": width, "height": height}
        self.send("browsingContext.setViewport", context=self.tab, viewport=viewport)

    def send(self, method, **params):
        number = next(self.ids)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv())).get("id") != number:
            event = message["params"]
            if event.get("level") == "error":
                self.complaints.append(event["text"])
            if "request" in event and not event["request"]["url"].startswith(("file:", "data:")):
                self.complaints.append(f"it reached for {event['request']['url']}")
        assert message["type"] == "success", message
        return message["result"]

    def open(self, path):
        self.visit(path.as_uri())

    def visit(self, url):
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")
        self.settle()

    def run(self, function, *arguments):
        """What a JavaScript function returns."""
        call = f"(async () => JSON.stringify(await ({function})(...{json.dumps(arguments)})))()"
        target = {"context": self.tab}
        done = self.send("script.evaluate", expression=call, target=target, awaitPromise=True)
        assert done["type"] == "success", done["exceptionDetails"]["text"]
        return json.loads(done["result"].get("value", "null"))

    def settle(self):
        """Let the page draw, and skip to the end of what moves."""
        self.run("""async () => {
            await new Promise(requestAnimationFrame);
            for (const motion of document.getAnimations()) motion.finish();
            await new Promise(requestAnimationFrame);
        }""")

    def each(self, selector, expression):
        """`expression` for each `part` that matches."""
        function = f"(s) => [...document.querySelectorAll(s)].map((part) => {expression})"
        return self.run(function, selector)

    def texts(self, selector):
        return self.each(selector, "part.textContent")

    def text(self, selector):
        return self.texts(selector)[0]

    def box(self, selector):
        return self.each(selector, "part.getBoundingClientRect()")[0]

    def smallest_text(self, selector):
        return self.run(SMALLEST_TEXT, selector)

    def middle(self, selector):
        self.run("(s) => document.querySelector(s).scrollIntoView({ block: 'center' })", selector)
        box = self.box(selector)
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def act(self, *sources):
        self.send("input.performActions", context=self.tab, actions=sources)
        self.settle()

    def press(self, *chords):
        """Keys such as "PageDown", "0" or "Shift ArrowLeft", one after another."""
        actions = []
        for chord in chords:
            keys = [chr(KEYS[key]) if key in KEYS else key for key in chord.split() or " "]
            actions += [{"type": "keyDown", "value": key} for key in keys]
            actions += [{"type": "keyUp", "value": key} for key in reversed(keys)]
        self.act({"type": "key", "id": "keyboard", "actions": actions})

    def drag(self, *paths, hold=0):
        """Press, move through the points, and let go: the mouse, or on a phone a finger for each path."""
        is_tap = self.is_phone and not hold  # a finger that is held down asks for a menu
        kind = "touch" if is_tap or len(paths) > 1 else "mouse"
        sources = []
        for i, path in enumerate(paths):
            first, *rest = ({"type": "pointerMove", "x": int(x), "y": int(y)} for x, y in path)
            actions = [first, {"type": "pointerDown", "button": 0}, *rest]
            actions += [{"type": "pause", "duration": hold}, {"type": "pointerUp", "button": 0}]
            source = {"type": "pointer", "id": f"{kind}{i}", "parameters": {"pointerType": kind}}
            sources.append(source | {"actions": actions})
        self.act(*sources)

    def click(self, selector, hold=0):
        self.drag([self.middle(selector)], hold=hold)
