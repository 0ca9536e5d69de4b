"""A dashboard in a process of its own, and a browser tab on it."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

PATIENCE = 90  # seconds: CI machines are busy
expect.set_options(timeout=PATIENCE * 1000)


@contextmanager
def launch_browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
        )


class Server:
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


class Visit:
    """`page` is Playwright's. Requests to other hosts are noted in `foreign`, and never sent."""

    def __init__(self, browser, server, height=900):
        self.server, self.requests, self.foreign, self.errors = server, [], [], []
        self.page = browser.new_context(viewport={"width": 1440, "height": height}).new_page()
        self.page.set_default_timeout(PATIENCE * 1000)
        self.page.route(lambda url: not self._is_ours(url), lambda route: route.abort())
        self.page.on("request", self._note)
        self.page.on("websocket", self._note)
        self.page.on("console", self._note_error)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))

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
        self.page.locator("[data-run]").wait_for(state="attached")
        self.settle()

    def go(self, title):
        """To another page by the menu, which is quicker than `open`."""
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
        self.page.get_by_role("heading", name=title, level=1).wait_for()
        self.settle()

    def after(self, act):
        """Do something that runs the script, and wait until that run has drawn the page."""
        before = self.page.locator("[data-run]").last.get_attribute("data-run")
        act()
        self.page.locator(f'[data-run]:not([data-run="{before}"])').wait_for(state="attached")
        self.settle()

    def settle(self):
        """Wait until the script has run, and note any exception that it shows."""
        self.page.locator('[data-test-script-state="notRunning"]').wait_for()
        self.errors += self.page.get_by_test_id("stException").all_inner_texts()
