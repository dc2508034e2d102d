"""Real Chromium. A page that throws, breaks its content policy or asks another machine for anything fails its test."""

from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from maze_mcp.draw.palette import TILE_COLOURS
from tests.support.needs import need_module, tool

QUIET_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_MS = 60_000

_PIXELS_BY_COLOUR = """(canvas, colours) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const wanted = colours.map((colour) => parseInt(colour.slice(1), 16));
    const found = colours.map(() => ({ count: 0, left: Infinity, top: Infinity, right: -1, bottom: -1 }));
    for (let at = 0; at < data.length; at += 4) {
        const box = data[at + 3] === 255 && found[wanted.indexOf(data[at] << 16 | data[at + 1] << 8 | data[at + 2])];
        if (!box) continue;
        const [x, y] = [(at / 4) % canvas.width, Math.floor(at / 4 / canvas.width)];
        box.count++;
        box.left = Math.min(box.left, x), box.right = Math.max(box.right, x + 1);
        box.top = Math.min(box.top, y), box.bottom = Math.max(box.bottom, y + 1);
    }
    return found;
}"""
_NEXT_PAINT = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


@contextmanager
def chromium(executable):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET_FLAGS)


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright is open, its event loop keeps any async test from running."""
    executable = tool("browser/chromium")
    need_module("playwright")
    with chromium(executable) as launched:
        yield launched


@pytest.fixture
def page(browser):
    faults = []

    def note_request(request):
        if request.url.startswith("http") and urlsplit(request.url).hostname != "127.0.0.1":
            faults.append(request.url)

    with browser.new_context(viewport={"width": 1280, "height": 860}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda fault: faults.append(fault.error.stack))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        context.on("request", note_request)
        yield context.new_page()
    assert faults == []


def expect(locator):
    from playwright.sync_api import expect

    return expect(locator)


def shown(page, label):
    """The element with this label in the open tab."""
    return page.get_by_label(label, exact=True).filter(visible=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def painted(page):
    """For each kind of tile, the `count` of the canvas's pixels that have its colour, and the box around them."""
    canvas = page.locator("canvas:visible")
    canvas.evaluate(_NEXT_PAINT)
    return dict(zip(TILE_COLOURS, canvas.evaluate(_PIXELS_BY_COLOUR, list(TILE_COLOURS.values())), strict=True))
