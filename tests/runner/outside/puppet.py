"""An outside agent that does as its arguments say. It plays on the store itself, which starts faster than MCP does."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from maze_mcp import MazeError
from maze_mcp.server.stored_episode import StoredEpisode
from maze_mcp.store import Store

config, *orders = sys.argv[1:]
*_, store, _, handle = json.loads(Path(config).read_text(encoding="utf-8"))["mcpServers"]["maze-mcp"]["args"]
stored = StoredEpisode.resume(Store(store), handle, "stdio")
DAEMON = """
import subprocess, sys
stubborn = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); print(flush=True); time.sleep(100)"
daemon = subprocess.Popen([sys.executable, "-S", "-c", stubborn], start_new_session=True, stdout=subprocess.PIPE)
daemon.stdout.readline()
print(daemon.pid)
"""

for order in orders:
    verb, _, text = order.partition(":")
    if verb == "act":
        try:
            stored.act(json.loads(text))
        except MazeError as refusal:
            print(refusal)
    elif verb == "answer":
        stored.answer(text)
    elif verb == "say":
        print(os.environ.get(text, text), flush=True)
    elif verb == "daemon":
        orphan = subprocess.run([sys.executable, "-S", "-c", DAEMON], stdout=subprocess.PIPE, check=True).stdout
        Path(text).write_text(f"{os.getpid()} {int(orphan)}", encoding="utf-8")
    elif verb == "hang":
        time.sleep(100)
    elif verb == "exit":
        sys.exit(int(text))
