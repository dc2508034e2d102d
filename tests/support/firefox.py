"""A stock Firefox, which Playwright cannot drive, through Marionette: its own WebDriver, as JSON on a socket."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

from tests.support.browser import PATIENCE_MS

_ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
# With no names to look up, it can reach nothing but the address that a test gives it.
_PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}


def _eventually(look, what):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not (found := look()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}"
        time.sleep(0.1)
    return found


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._read()
        self.send("NewSession")

    def _read(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        assert error is None, error
        return result

    def run(self, script):
        return self.send("ExecuteScript", script=script, args=[])["value"]

    def find(self, xpath):
        """Waits for it, in the tab that is open."""
        unhidden = f"{xpath}[not(ancestor-or-self::*[@hidden or @disabled])]"
        return _eventually(lambda: self.send("FindElements", using="xpath", value=unhidden), xpath)[0][_ELEMENT]

    def click(self, xpath):
        self.send("ElementClick", id=self.find(xpath))

    def press(self, name):
        self.click(f"//button[normalize-space()='{name}' or @aria-label='{name}']")

    def type(self, xpath, keys):
        self.send("ElementSendKeys", id=self.find(xpath), text=keys)

    def sees(self, label, text):
        self.find(f"//*[@aria-label='{label}'][contains(., '{text}')]")


@contextmanager
def firefox(executable, profile):
    profile.mkdir()
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines), encoding="utf-8")
    command = [executable, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            told = profile / "MarionetteActivePort"
            port = _eventually(lambda: told.exists() and told.read_text(encoding="utf-8"), "Firefox to start")
            with socket.create_connection(("127.0.0.1", int(port))) as line, line.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()
