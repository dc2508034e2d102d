import sys

import pytest

from maze_mcp.store import location

USUAL = "usual/episodes.db"
REDIRECTED = "AppData/Local/Packages/Claude_abc/LocalCache/Local/maze-mcp/episodes.db"
OUTSIDE_APPDATA = ".maze-mcp/episodes.db"


@pytest.mark.parametrize(
    ("platform", "existing", "found"),
    [
        ("linux", [OUTSIDE_APPDATA], USUAL),
        ("win32", [], OUTSIDE_APPDATA),
        ("win32", [USUAL], USUAL),
        ("win32", [REDIRECTED], REDIRECTED),
        ("win32", [USUAL, OUTSIDE_APPDATA], OUTSIDE_APPDATA),
        ("darwin", [], "Library/Application Support/maze-mcp/episodes.db"),
        ("darwin", [USUAL], USUAL),
    ],
)
def test_a_new_store_is_one_that_all_see_and_an_old_one_is_found(tmp_path, monkeypatch, platform, existing, found):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("MAZE_MCP_STORE", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)
    for name in existing:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    monkeypatch.setattr(location, "user_data_path", lambda *_, **__: tmp_path / "usual")
    monkeypatch.setattr(sys, "platform", platform)
    assert location.default_path() == tmp_path / found
