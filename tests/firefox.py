"""Debian's Firefox, by its Marionette protocol, since Playwright drives only a Firefox of its own.

No switch keeps Firefox off the network, so start it under `support.isolation` alone.
"""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

KEYS = {"Delete": "\ue017", "Backspace": "\ue003"}


def wait_for(find):
    for _ in range(1200):
        if found := find():
            return found
        time.sleep(0.05)
    raise TimeoutError


class Firefox:
    def __init__(self, stream, profile):
        self.stream, self.downloads = stream, profile / "downloads"
        self._receive()
        self.ask("NewSession")

    def _receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def ask(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        *_, error, result = self._receive()
        assert not error, error
        return result


class FirefoxPage:
    def __init__(self, firefox):
        self.firefox, self.handle = firefox, firefox.ask("NewWindow", type="tab")["handle"]

    def _ask(self, command, **parameters):
        self.firefox.ask("SwitchToWindow", handle=self.handle)
        return self.firefox.ask(command, **parameters)

    def goto(self, url):
        self._ask("Navigate", url=url)

    def evaluate(self, function, argument=None):
        script = f"return ({function})(arguments[0])"
        return self._ask("ExecuteScript", script=script, args=[argument])["value"]

    def press(self, key):
        strokes = [{"type": each, "value": KEYS.get(key, key)} for each in ("keyDown", "keyUp")]
        self._ask("PerformActions", actions=[{"type": "key", "id": "keys", "actions": strokes}])

    def save_download(self, start, path):
        start()
        files = self.firefox.downloads.glob
        wait_for(lambda: [file for file in files("*.csv") if file.stat().st_size])[0].rename(path)


@contextmanager
def open_firefox(profile):
    (profile / "downloads").mkdir(parents=True)
    settings = {
        "marionette.port": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(profile / "downloads"),
        "browser.download.alwaysOpenPanel": False,
    }
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(to)});" for name, to in settings.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            noted = profile / "MarionetteActivePort"
            port = int(wait_for(lambda: noted.exists() and noted.read_text()))
            with socket.create_connection(("127.0.0.1", port), timeout=120) as connection:
                yield Firefox(connection.makefile("rwb"), profile)
        finally:
            process.terminate()
