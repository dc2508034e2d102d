"""pydantic-ai's agent with the SummarizingCompaction of pydantic-ai-harness.

maze-runner audit --agent 'python docs/examples/pydantic_ai_agent.py {mcp_config} {prompt} {context_window}'
"""

import argparse
import asyncio
import json
import os
from pathlib import Path

os.environ.update(PYDANTIC_AI_NO_VERSION_CHECK="1", PYDANTIC_AI_NO_BANNER="1", DO_NOT_TRACK="1")
os.environ.update(FASTMCP_CHECK_FOR_UPDATES="off", OTEL_SDK_DISABLED="true")

from fastmcp.client.transports import StdioTransport
from pydantic_ai import Agent, UsageLimits
from pydantic_ai.capabilities import CompactionThreshold
from pydantic_ai.mcp import MCPToolset
from pydantic_ai_harness.compaction import SummarizingCompaction


async def main(options: argparse.Namespace) -> None:
    [server] = json.loads(options.mcp_config.read_text(encoding="utf-8"))["mcpServers"].values()
    # Its usual five seconds for a server to start are too few on a busy machine.
    tools = MCPToolset(StdioTransport(**server), init_timeout=60)
    compaction = [CompactionThreshold(context_window=options.context_window), SummarizingCompaction()]
    async with Agent(options.model, toolsets=[tools], capabilities=compaction) as agent:
        result = await agent.run(options.prompt, usage_limits=UsageLimits(request_limit=None))
    print(result.output)


parser = argparse.ArgumentParser()
parser.add_argument("mcp_config", type=Path)
parser.add_argument("prompt")
parser.add_argument("context_window", type=int)
parser.add_argument("--model", default="openai:gpt-5.4")
asyncio.run(main(parser.parse_args()))
