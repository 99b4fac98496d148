"""A real browser for the tests of pages. It reaches files and loopback alone."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

NAMES = "chromium", "chromium-browser", "google-chrome"
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1", "--no-proxy-server"


@contextmanager
def open_page(width=1400, height=900):
    program = next(filter(None, map(shutil.which, NAMES)), None)
    if program is None:
        pytest.skip("there is no Chromium or Chrome on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=OFFLINE)
        yield browser.new_page(viewport={"width": width, "height": height})


@contextmanager
def stalling(browser):
    """Keep pausing the browser's main process while its tabs run on, as a busy CPU does."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    (main,) = (process["id"] for process in processes if process["type"] == "browser")
    done = threading.Event()

    def stall():
        while not done.wait(0.006):
            os.kill(main, signal.SIGSTOP)
            time.sleep(0.03)
            os.kill(main, signal.SIGCONT)

    (thread := threading.Thread(target=stall)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


@contextmanager
def tensorboard_of(folder):
    command = [sys.executable, "-m", "tensorboard.main", "--logdir", folder, "--port=0"]
    # The fast loader is a second server, which could outlive this one.
    command += ["--host=127.0.0.1", "--load_fast=false"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"http://127\S+", line) for line in server.stderr)
            yield next(filter(None, found))[0]
        finally:
            server.kill()
