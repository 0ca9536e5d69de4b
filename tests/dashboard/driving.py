"""A dashboard in a process of its own, and a browser tab on it."""

import itertools
import shutil
import socket
import subprocess
import sys
import time
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

PATIENCE = 90  # seconds: CI machines are busy
AROUND = [(x * far, y * far) for far in (0, 12, 25, 50) for x, y in ((-1, -0.36), (0, 1), (1, 0))]
DRAWN = """() => {
    const maps = [...document.querySelectorAll('[data-testid="stDeckGlJsonChart"]')];
    const painted = map => {
        const canvas = map.querySelector("canvas");
        const small = new OffscreenCanvas(64, 64).getContext("2d", {willReadFrequently: true});
        if (canvas?.width && canvas.height) small.drawImage(canvas, 0, 0, 64, 64);
        return small.getImageData(0, 0, 64, 64).data.some(value => value);
    };
    const charts = [...document.querySelectorAll('[data-testid="stVegaLiteChart"]')];
    return !document.querySelector('[data-testid="stSkeleton"]')
        && charts.every(chart => chart.querySelector(".marks")) && maps.every(painted);
}"""
# The map times a press by Date.now(), and on a busy machine would take a click for a long one.
TAP = """([clientX, clientY]) => {
    const target = document.elementFromPoint(clientX, clientY), clock = Date.now, now = clock();
    const event = {clientX, clientY, bubbles: true, pointerId: 1, pointerType: "mouse"};
    Date.now = () => now;
    target.dispatchEvent(new PointerEvent("pointerdown", {...event, buttons: 1}));
    target.dispatchEvent(new PointerEvent("pointerup", event));
    Date.now = clock;
}"""
expect.set_options(timeout=PATIENCE * 1000)


@contextmanager
def launch_browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
        )


class Server(AbstractContextManager):
    def __init__(self, path, *options, **settings):
        """`settings` go to Popen, such as cwd and env."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.path, self.url = Path(path), f"http://127.0.0.1:{self.port}"
        command = [Path(sys.executable).with_name("citytwin"), "dashboard", path, *options]
        self.process = subprocess.Popen([*command, "--port", str(self.port)], **settings)
        deadline = time.monotonic() + PATIENCE
        while not self._answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError("The dashboard did not start.")
            time.sleep(0.1)

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __exit__(self, *_):
        self.kill()


class Visit(AbstractContextManager):
    """`page` is Playwright's. Requests to other hosts are noted in `foreign`, and never sent."""

    def __init__(self, browser, server, size=(1100, 800), sharpness=0.5, maps=True):
        """Without `maps`, their script never arrives: drawing them in software is slow."""
        self.server, self.requests, self.foreign, self.errors = server, [], [], []
        viewport = dict(zip(("width", "height"), size, strict=True))
        self.page = browser.new_context(
            viewport=viewport, device_scale_factor=sharpness, reduced_motion="reduce"
        ).new_page()
        self.page.set_default_timeout(PATIENCE * 1000)
        self.page.route(lambda url: not self._is_ours(url), lambda route: route.abort())
        if not maps:
            self.page.route("**/DeckGlJsonChart.*.js", lambda route: None)
        self.page.on("request", self._note)
        self.page.on("websocket", self._note)
        self.page.on("console", self._note_error)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))

    def __exit__(self, *_):
        self.page.context.close()

    def _note_error(self, message):
        # A chart that fails in the browser is only logged. So is a server that a test killed.
        if message.type == "error" and "Error" in message.text and "WebSocket" not in message.text:
            self.errors.append(message.text)

    def _is_ours(self, url):
        parts = urlsplit(url)
        return parts.scheme in ("data", "blob") or parts.netloc == f"127.0.0.1:{self.server.port}"

    def _note(self, request):
        self.requests.append(request.url)
        if not self._is_ours(request.url):
            self.foreign.append(request.url)

    def open(self, path):
        self.page.goto(f"{self.server.url}/{path}")
        self._wait_for_run("[data-run]")

    def go(self, title):
        """To another page by the menu, which is quicker than `open`."""
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
        self._wait_for_run(f'[data-run][data-page="{title}"]')

    def after(self, act):
        """Do something that runs the script, and wait until that run has drawn the page."""
        before = self.page.locator("[data-run]").last.get_attribute("data-run")
        act()
        self._wait_for_run(f'[data-run]:not([data-run="{before}"])')

    def press(self, name):
        self.after(self.page.get_by_role("button", name=name).first.click)

    def fill(self, label, value):
        self.page.get_by_label(label, exact=True).fill(value)
        self.after(lambda: self.page.keyboard.press("Enter"))

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).click()
        self.after(self.page.get_by_role("option", name=option).first.click)

    def drawn(self):
        """Wait until every chart has marks, and every map has painted something."""
        self.page.wait_for_function(DRAWN, polling=100)

    def point_at_map(self, words=""):
        """Move out from the middle of the first map until a tooltip with these words shows."""
        self.drawn()
        chart = self.page.get_by_test_id("stDeckGlJsonChart").first
        chart.scroll_into_view_if_needed()
        box, tooltip = chart.bounding_box(), chart.locator(".deck-tooltip", has_text=words)
        deadline = time.monotonic() + PATIENCE
        for right, down in itertools.cycle(AROUND):
            self._pointer = box["x"] + box["width"] / 2 + right, box["y"] + box["height"] / 2 + down
            self.page.mouse.move(*self._pointer)
            for _ in range(3):  # the map looks under the pointer when it next draws
                self.page.evaluate("new Promise(requestAnimationFrame)")
            if tooltip.is_visible():
                return tooltip.inner_text()
            assert time.monotonic() < deadline, f"No tooltip with {words!r} on {self.page.url}"

    def click_map(self):
        """Where `point_at_map` left the pointer."""
        self.after(lambda: self.page.evaluate(TAP, self._pointer))

    def _wait_for_run(self, mark):
        crash = self.page.get_by_test_id("stException")
        self.page.locator(mark).or_(crash).first.wait_for(state="attached")
        self.page.locator('[data-test-script-state="notRunning"]').wait_for()
        assert not crash.count(), f"{self.page.url} crashed: see the server's output."
