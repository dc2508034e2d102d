"""The main flow, in real Firefox."""

from tests.support.firefox import firefox
from tests.support.needs import tool

END, HOME = "\ue010", "\ue011"
PACE = "//input[@name='pace']"
COLOURS_DRAWN = """const canvas = document.querySelector("main:not([hidden]) canvas");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return new Set(new Uint32Array(data.buffer)).size"""


def test_edit_solve_stop_go_on_replay_and_play_ice(site, tmp_path):
    with firefox(tool("browser/firefox"), tmp_path / "profile") as fox:
        fox.send("SetWindowRect", width=1280, height=900)
        fox.send("Navigate", url=site.url)
        fox.sees("Maze", "Solvable")
        fox.press("Exit")
        fox.click("//canvas")
        fox.find("//*[@class='origin'][.='edited']")
        fox.type(PACE, HOME)
        fox.press("Solve")
        fox.sees("Status", "Solving")
        fox.send("Refresh")
        fox.sees("Status", "Solving")
        fox.click("//form//button[.='Stop']")
        fox.sees("Status", "Cancelled")
        fox.type(PACE, END)
        fox.press("Go on")
        fox.sees("Status", "Solved")
        assert fox.run(COLOURS_DRAWN) > 4

        fox.click("//a[.='Watch']")
        fox.click("//nav//a[contains(., 'Solved')]")
        fox.sees("Transcript", "Answer accepted")
        fox.type("//input[@aria-label='Position in the run']", HOME)
        fox.sees("Full text", "You are solving a maze")

        fox.click("//a[.='Ice']")
        fox.sees("Status", "Live")
        fox.press("Slide left")
        fox.sees("Moves", "LEFT")
    [trace] = tmp_path.glob("**/runs/*/trace.jsonl")
    assert '"maze":' in trace.read_text(encoding="utf-8"), "the edited maze was played"
