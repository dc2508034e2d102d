from contextlib import asynccontextmanager

import pytest

from maze_mcp.server.app import create_server
from maze_mcp.store import Store
from runner.agent.mcp_client import connect
from tests.support.browser import browser, page  # noqa: F401
from tests.support.page import page_site
from tests.support.solve_tab import opened


@pytest.fixture(autouse=True)
def mcp_server_in_this_process(monkeypatch):
    """Saves each run the start of a process. The tests of the command itself use the real one."""

    @asynccontextmanager
    async def connect_here(_):
        with Store() as store:
            async with connect(create_server(store)) as client:
                yield client

    monkeypatch.setattr("runner.agent.run.connect", connect_here)


@pytest.fixture
def site():
    with page_site(width=11, height=11, seed=7) as running:
        yield running


@pytest.fixture
def tab(page, site):  # noqa: F811
    return opened(page, site)
