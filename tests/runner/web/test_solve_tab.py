"""In real Chromium."""

import re
from pathlib import Path

from maze_mcp.games import make_level
from maze_mcp.scene import Tile
from tests.support.browser import expect, painted, press, shown
from tests.support.page import page_site
from tests.support.simulator import simulator
from tests.support.solve_tab import calls, drag, load, load_the_corridor, places, saved, solve


def test_generate_toggle_a_wall_and_solve(tab):
    expect(shown(tab, "Status")).to_have_text("Idle")
    for label, value in (("Width", "15"), ("Height", "15"), ("Seed", "0")):
        shown(tab, label).fill(value)
    press(tab, "Generate")
    expect(tab.locator(".origin")).to_have_text("seed 0")
    assert saved(tab) == make_level(width=15, height=15, seed=0).as_text()

    at = places(tab, 15)
    tab.mouse.click(*at(1, 1))
    expect(tab.get_by_text("This maze has no solution")).to_be_visible()
    expect(tab.get_by_role("button", name="Solve")).to_be_disabled()
    tab.mouse.click(*at(1, 1))
    tab.mouse.click(*at(2, 2))
    solve(tab)
    expect(shown(tab, "Status")).to_have_text("Solved")
    expect(shown(tab, "Latest words")).to_contain_text("solution")
    expect(tab.locator(".badge")).to_be_visible()
    assert painted(tab)[Tile.VISITED]["count"] > 0
    [trace] = Path("runs").glob("*/trace.jsonl")
    assert '"maze":' in trace.read_text(encoding="utf-8"), "the edited maze was played, and not the seed's"


def test_drag_walls_and_ends_then_undo_and_reload(tab):
    load_the_corridor(tab)
    at = places(tab, 5)
    drag(tab, at(0, 1), at(0, 3))
    drag(tab, at(3, 4), at(4, 2))
    press(tab, "Entry")
    tab.mouse.click(*at(3, 1))
    expect(shown(tab, "Maze")).to_have_text("Solvable in 2 moves.")
    assert saved(tab) == "# ###\n  #S#\n    E\n ## #\n### #"
    press(tab, "Undo the last edit")
    expect(shown(tab, "Maze")).to_have_text("Solvable in 5 moves.")
    tab.reload()
    expect(shown(tab, "Maze")).to_have_text("Solvable in 5 moves.")
    load(tab, "#####\n#S  #\n#   #\n#   #\n#####")
    expect(tab.get_by_role("alert")).to_contain_text("The maze has no E")
    assert saved(tab) == "#S###\n  # #\n    E\n ## #\n### #"


def test_edit_zoom_and_solve_by_keyboard_alone(tab):
    load_the_corridor(tab)
    tab.get_by_role("button", name="Zoom in").focus()
    for key in ("Tab", "ArrowDown", "ArrowDown", "ArrowRight", "Space", "ArrowRight", "e"):
        tab.keyboard.press(key)
    expect(shown(tab, "Maze")).to_have_text("Solvable in 3 moves.")
    expect(tab.get_by_text("3, 1: exit")).to_be_attached()
    fitted = painted(tab)[Tile.WALL]
    for key in ("-", "Shift+ArrowRight"):
        tab.keyboard.press(key)
    moved = painted(tab)[Tile.WALL]
    assert moved["count"] < fitted["count"] and moved["left"] + moved["right"] < fitted["left"] + fitted["right"]
    shown(tab, "Window").press("Enter")
    expect(shown(tab, "Status")).to_have_text("Solved")


def test_a_small_window_warns_and_then_overflows(tab):
    shown(tab, "Window").fill("2500")
    solve(tab)
    expect(shown(tab, "Status")).to_have_text("Context Overflow")
    expect(tab.locator(".context .note")).to_have_text("full")
    expect(shown(tab, "Context used")).to_have_text(re.compile(r"2,[5-9]\d\d / 2,500"))
    for _ in range(4):
        shown(tab, "Position in the run").press("ArrowLeft")
    expect(tab.locator(".context .note")).to_have_text("past 80 %")


def test_stop_a_run(tab):
    solve(tab, pace="Home")
    expect(shown(tab, "Status")).to_have_text("Solving")
    expect(tab.get_by_role("button", name="Generate")).to_be_disabled()
    expect(shown(tab, "Tool calls")).not_to_have_text("0")
    press(tab, "Stop")
    expect(shown(tab, "Status")).to_have_text("Cancelled")
    press(tab, "Edit the maze")
    expect(shown(tab, "Status")).to_have_text("Idle")
    assert painted(tab)[Tile.VISITED]["count"] == 0


def test_a_reload_in_mid_run_loses_nothing(tab, site):
    shown(tab, "Window").fill("90000")
    solve(tab, pace="Home")
    expect(shown(tab, "Tool calls")).to_have_text(re.compile("[2-9]"))
    before, visited = calls(tab), painted(tab)[Tile.VISITED]
    tab.reload()
    assert "token" not in tab.url
    expect(shown(tab, "Status")).to_have_text("Solving")
    expect(shown(tab, "Window")).to_have_value("90000")
    assert calls(tab) >= before and painted(tab)[Tile.VISITED]["top"] == visited["top"]
    expect(tab.get_by_role("button", name="Stop")).to_be_enabled()
    tab.get_by_role("slider", name="Pace").press("End")
    expect(shown(tab, "Status")).to_have_text("Solved")
    [run] = site.get("api/runs")["items"]
    expect(shown(tab, "Tool calls")).to_have_text(str(run["tool_calls"]))


def test_a_paid_run_shows_its_forecast_and_asks_even_with_auto_solve(page, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up-key-0123456789")
    presets = {"model": "claude-haiku-4-5", "width": 7, "height": 7, "auto_solve": True}
    with simulator() as api, page_site(base_url=api.url, **presets) as site:
        page.goto(site.url)
        expect(page.get_by_role("dialog")).to_contain_text("about $0.0")
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_be_hidden()
        press(page, "Solve")
        expect(page.get_by_role("dialog")).to_be_visible()
        assert api.counts.replies == 0 and not Path("runs").exists()
        press(page, "Start the run")
        expect(shown(page, "Status")).to_have_text("Solved")
        expect(shown(page, "Cost")).to_contain_text("$0.0")
