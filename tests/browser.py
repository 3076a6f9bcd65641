"""A real server and a real Chromium, for the tests and the benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parent.parent
LOSSFALL = [sys.executable, str(ROOT / "cli.py")]
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
expect.set_options(timeout=60_000)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    """`lossfall` with these arguments, or another command that takes the port last."""

    def __init__(self, *arguments, command=None, port=None, **environment):
        self.port = port or free_port()
        self.url = f"http://localhost:{self.port}"
        command = command or [*LOSSFALL, *map(str, arguments), "--no-browser", "--port"]
        self.process = subprocess.Popen(
            [*command, str(self.port)], env=os.environ | environment, stdout=subprocess.DEVNULL
        )
        while self.process.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.02)
        raise RuntimeError(f"the server exited with {self.process.returncode}")

    def __enter__(self):
        return self

    def __exit__(self, *problem):
        self.process.kill()
        self.process.wait()


@contextmanager
def chromium():
    """The one on PATH, or else Playwright's own."""
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=FLAGS)
        yield browser
        browser.close()


class Tab:
    def __init__(self, context, url):
        self.page, self.requests = context.new_page(), []
        self.page.set_default_timeout(60_000)
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.main = self.page.get_by_test_id("stMain")
        self.page.goto(url)

    def settle(self, quiet_ms=300):
        """Wait until the page's script has ended and stays ended. `ended` is when it did."""
        self.ended = self.page.evaluate(
            """quiet => new Promise(done => {
                let since = 0;
                const timer = setInterval(() => {
                    const idle = document.querySelector('[data-test-script-state="notRunning"] h1')
                        && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"]');
                    since = idle ? since || performance.now() : 0;
                    if (idle && performance.now() - since > quiet) {
                        clearInterval(timer);
                        done((performance.timeOrigin + since) / 1000);
                    }
                }, 10);
            })""",
            quiet_ms,
        )
        assert not self.page.get_by_test_id("stException").count(), self.main.inner_text()
        return self

    def shows(self, text):
        expect(self.main).to_contain_text(text)
        return self.settle()

    def go(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title, exact=True).click()
        return self.settle()

    def button(self, name):
        return self.page.get_by_role("button", name=name).filter(visible=True).first

    def press(self, name):
        self.button(name).click()
        return self.settle()

    def type(self, label, text):
        field = self.page.get_by_label(label, exact=True).and_(self.page.locator("input, textarea")).first
        field.fill(text)
        field.press("Control+Enter" if field.evaluate("field => field.tagName") == "TEXTAREA" else "Enter")
        return self.settle()

    def choose(self, label, option):
        self.main.get_by_test_id("stSelectbox").filter(has_text=label).first.locator("input").click()
        self.page.get_by_role("option", name=option, exact=True).click()
        return self.settle()

    def uploader(self, label):
        return self.page.get_by_test_id("stFileUploader").filter(has_text=label).first.locator("input")

    def upload(self, *paths):
        self.settle()
        for label, path in zip(("Table", "Model A", "Model B"), paths):
            if path:
                self.uploader(label).set_input_files(path)
                self.settle(600)
        return self

    def click_row(self, index):
        """The table is a canvas, so a row is found by its place."""
        table = self.main.get_by_test_id("stDataFrame").first
        place = {"x": 150, "y": 36 + 30 * index + 15}
        table.hover(position=place)
        self.page.wait_for_timeout(400)  # it takes no click while it follows a scroll
        table.click(position=place, delay=30)

    def download(self, name):
        with self.page.expect_download() as started:
            self.button(name).click()
        return started.value.path().read_bytes()
