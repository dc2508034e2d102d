"""Real models that are small enough for two cores. The scripts in .ci/setup.d install them."""

import json
import re
import subprocess
import time
from contextlib import contextmanager

import pytest

from tests.support.needs import need_module, reference, tool

real_model = pytest.mark.xdist_group("real-model")
"""One worker runs all of these in turn, since each can use every core."""

TOOLS_TEMPLATE = "../local-model/tools.jinja"  # SmolLM2's own template drops tools.


@contextmanager
def llama_server(folder, *, context):
    """Serves SmolLM2-360M on all three APIs, and gives the URL."""
    command = [tool("llama/env/bin/llama-server"), "--model", tool("llama/model.gguf")]
    command += ["--host", "127.0.0.1", "--port", "0", "--ctx-size", str(context), "--parallel", "1", "--temp", "0"]
    command += ["--flash-attn", "off", "--jinja", "--chat-template-file", reference(TOOLS_TEMPLATE)]
    command += ["--threads", "1"]  # Threads wait for each other by spinning, which is ruinous on a busy machine.
    command += ["--cache-type-k", "f32", "--cache-type-v", "f32"]  # A generic build is slow at half precision.
    log = folder / "llama-server.log"
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            yield _url_when_ready(server, log)
        finally:
            server.kill()


def _url_when_ready(server, log):
    while True:
        text = log.read_text(encoding="utf-8", errors="replace")
        if ready := re.search(r"server is listening on (http://\S+)\n", text):
            return ready[1]
        assert server.poll() is None, text
        time.sleep(0.1)


def small_model():
    """The folder of SmolLM2-135M."""
    need_module("transformers")
    folder = tool("hf/SmolLM2-135M-Instruct")
    import torch

    torch.set_num_threads(1)  # As for llama-server.
    return folder


def small_model_with_tools(folder, *, window):
    """The same weights, with a chat template that has tools and a window that is quick to fill."""
    source = small_model()
    for path in source.glob("*.*"):
        if path.is_file() and path.name != "config.json":
            (folder / path.name).symlink_to(path)
    (folder / "chat_template.jinja").symlink_to(reference(TOOLS_TEMPLATE))
    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    (folder / "config.json").write_text(json.dumps(config | {"max_position_embeddings": window}), encoding="utf-8")
    return folder
