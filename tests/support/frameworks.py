"""The agent frameworks of docs/examples. .ci/setup.d/frameworks.sh installs each in a venv of its own."""

import shlex

from tests.support.needs import ROOT, tool


def example_command(framework, *flags):
    """The `--agent` command for langchain, pydantic-ai, openai-agents or strands."""
    script = ROOT / "docs" / "examples" / f"{framework.replace('-', '_')}_agent.py"
    python = tool(f"frameworks/{framework}/bin/python")
    return shlex.join([str(python), str(script), "{mcp_config}", "{prompt}", "{context_window}", *flags])
