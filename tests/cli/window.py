"""A viewer on a virtual screen, worked with real key and mouse events."""

import contextlib
import json
import os
import re
import subprocess
import time

import numpy as np
import Xlib.display
import Xlib.protocol.event
from conftest import running
from Xlib import X, Xatom

PANEL = 286
SIZE = (700, 420)
# Mesa's driver for windows loses a few blocks when it is unloaded.
LEAKS_PASS = {"ASAN_OPTIONS": "detect_leaks=0"}


def wait_for(find, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.02)
    return found


def title_of(window):
    """In one request: Xlib's own way takes two, and fails if the title gets shorter between them."""
    found = window.get_property(Xatom.WM_NAME, X.AnyPropertyType, 0, 1000)
    return found.value.decode(errors="replace") if found else ""


@contextlib.contextmanager
def virtual_screen(size="2600x1700"):
    read, write = os.pipe()
    command = ["Xvfb", "-displayfd", str(write), "-screen", "0", f"{size}x24", "-nolisten", "tcp", "-noreset"]
    with running(command, pass_fds=[write], stderr=subprocess.DEVNULL):
        os.close(write)
        with os.fdopen(read) as told:
            yield f":{told.readline().strip()}"


class Window:
    def __init__(self, carom, screen, arguments):
        self.folder = carom.folder
        self.environment = os.environ | LEAKS_PASS | {"DISPLAY": screen, "CAROM_PANEL_PLACES": "places"}
        self.display = Xlib.display.Display(screen)
        with (self.folder / "stdout").open("w") as out, (self.folder / "stderr").open("w") as err:
            command = [carom.program, "view", *map(str, arguments)]
            self.process = subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=out, stderr=err)

    def find(self):
        def titled():
            assert self.process.poll() is None, self.stderr
            windows = self.display.screen().root.query_tree().children
            return [window for window in windows if title_of(window).endswith("- Carom")]

        [self.window] = wait_for(titled, "the window")
        self.window.set_input_focus(X.RevertToParent, X.CurrentTime)
        self.display.sync()

    @property
    def stderr(self):
        return (self.folder / "stderr").read_text()

    @property
    def stdout(self):
        return (self.folder / "stdout").read_text().splitlines()

    def do(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self.environment, check=True)

    def resize(self, width, height):
        self.window.configure(x=0, y=0, width=width, height=height)
        self.display.sync()
        self.size = (width, height)
        self.view()

    def press(self, *keys):
        self.do("key", *keys)

    def place(self, right=0, up=0):
        """From the middle of the picture."""
        return (PANEL + self.size[0]) // 2 + right, self.size[1] // 2 - up

    def click(self, place, button=1, times=1):
        self.do("mousemove", *place, "click", "--repeat", times, "--delay", 10, button)

    def drag(self, start, end, button=1, holding=None):
        moves = [
            word for point in np.linspace(start, end, 5).astype(int) for word in ("mousemove", *point, "sleep", 0.04)
        ]
        self.do("mousemove", *start, *(["keydown", holding] if holding else []))
        self.do("mousedown", button, *moves, "mouseup", button, *(["keyup", holding] if holding else []))

    def answer(self, act):
        lines = len(self.stdout)
        act()
        return wait_for(lambda: self.stdout[lines:], "a line of output")[0]

    def view(self, *keys):
        """Events are taken in order, so once this is answered, all earlier ones have had their effect."""
        self.printed = self.answer(lambda: self.press(*keys, "p"))
        # Words are quoted, and what is in quotes stays as it is.
        words = r'("(?:[^"\\]|\\.)*")|(?<![\w.])(?!true|false)([a-z_]+)'
        return json.loads(re.sub(words, lambda found: found[1] or f'"{found[2]}"', self.printed.removeprefix("view: ")))

    def widgets(self, kind):
        """The names of those in sight, once all earlier events have had their effect, each with its rectangle."""
        self.answer(lambda: self.press("p"))
        rows = [line.split(" ", 5) for line in (self.folder / "places").read_text().splitlines()]
        return {row[5]: tuple(map(int, row[1:5])) for row in rows if row[0] == kind}

    def widget(self, kind, name, across=0.5):
        x, y, width, height = self.widgets(kind)[name]
        return round(x + across * width), y + height // 2

    def choose(self, name, item):
        self.click(self.widget("list", name))
        self.do("mousemove", *self.widget("item", item), "click", 1, "mousemove", 2, 2)

    def values_at(self, place):
        line = self.answer(lambda: self.click(place))
        values = {part.split()[0]: [float(n) for n in re.findall(r"-?\d[\d.e+-]*", part)] for part in line.split("; ")}
        return values | {"line": line}

    def time_when(self, state, other_than=None):
        def shown():
            found = re.search(f": {state} at ([^ ,]+)", title_of(self.window))
            return found and float(found[1]) != other_than and found

        return float(wait_for(shown, f"the state '{state}' in the title")[1])

    def await_title(self, text):
        wait_for(lambda: text in title_of(self.window), f"'{text}' in the title")

    def await_message(self, text):
        wait_for(lambda: text in self.stderr, f"'{text}' on standard error")

    def pixels(self):
        raw = self.window.get_image(0, 0, *self.size, X.ZPixmap, 0xFFFFFFFF).data
        return np.frombuffer(raw, np.uint8).reshape(self.size[1], self.size[0], 4)[:, :, 2::-1].astype(int)

    def await_pixels(self, holds, what):
        wait_for(lambda: holds(self.pixels()), what)

    def close(self, status):
        """As a window manager asks when the close button is clicked."""
        message = [self.display.intern_atom("WM_DELETE_WINDOW"), X.CurrentTime, 0, 0, 0]
        protocols = self.display.intern_atom("WM_PROTOCOLS")
        self.window.send_event(
            Xlib.protocol.event.ClientMessage(window=self.window, client_type=protocols, data=(32, message))
        )
        self.display.flush()
        self.await_end(status)

    def await_end(self, status):
        assert self.process.wait(60) == status, self.stderr
        assert "Sanitizer" not in self.stderr
        assert "runtime error" not in self.stderr

    def summary(self, folder="run"):
        return json.loads((self.folder / folder / "summary.json").read_text())


@contextlib.contextmanager
def watching(carom, screen):
    """Gives a function that opens a window, on a file or on the keys of a scene."""
    windows = []

    def open_window(*arguments, size=SIZE, **keys):
        if keys:
            arguments = (carom.scene(**keys), "-o", "run", "--device", carom.device, *arguments)
        windows.append(Window(carom, screen, arguments))
        windows[-1].find()
        if size:
            windows[-1].resize(*size)
        return windows[-1]

    try:
        yield open_window
    finally:
        for window in windows:
            # A test that fails may leave it down for the next.
            window.do("mouseup", 1)
            window.process.kill()
            window.process.wait()
            window.display.close()


def set_dots_an_inch(screen, dots):
    display = Xlib.display.Display(screen)
    display.screen().root.change_property(Xatom.RESOURCE_MANAGER, Xatom.STRING, 8, f"Xft.dpi: {dots}\n".encode())
    display.sync()
    display.close()
