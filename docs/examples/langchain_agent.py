"""LangChain's agent with its SummarizationMiddleware, or with --clear its ContextEditingMiddleware.

maze-runner audit --agent 'python docs/examples/langchain_agent.py {mcp_config} {prompt} {context_window}'
"""

import argparse
import asyncio
import json
import os
from pathlib import Path

os.environ.update(LANGSMITH_TRACING="false", LANGSMITH_TRACING_V2="false", LANGCHAIN_TRACING_V2="false")
os.environ.update(OTEL_SDK_DISABLED="true")

from langchain.agents import create_agent
from langchain.agents.middleware import ClearToolUsesEdit, ContextEditingMiddleware, SummarizationMiddleware
from langchain.chat_models import init_chat_model
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_mcp_adapters.tools import load_mcp_tools


async def main(options: argparse.Namespace) -> None:
    [(name, server)] = json.loads(options.mcp_config.read_text(encoding="utf-8"))["mcpServers"].items()
    model = init_chat_model(options.model, max_tokens=8192)
    trigger = int(0.8 * options.context_window)
    if options.clear:
        middleware = ContextEditingMiddleware(edits=[ClearToolUsesEdit(trigger=trigger)], token_count_method="model")
    elif options.no_trim:
        middleware = SummarizationMiddleware(model, trigger=("tokens", trigger), trim_tokens_to_summarize=None)
    else:
        middleware = SummarizationMiddleware(model, trigger=("tokens", trigger))
    async with MultiServerMCPClient({name: {"transport": "stdio", **server}}).session(name) as session:
        agent = create_agent(model, await load_mcp_tools(session), middleware=[middleware])
        state = await agent.ainvoke({"messages": [("user", options.prompt)]}, {"recursion_limit": 100_000})
    print(state["messages"][-1].text)


parser = argparse.ArgumentParser()
parser.add_argument("mcp_config", type=Path)
parser.add_argument("prompt")
parser.add_argument("context_window", type=int)
parser.add_argument("--model", default="anthropic:claude-sonnet-4-6")
parser.add_argument("--no-trim", action="store_true", help="summarise with trim_tokens_to_summarize=None")
parser.add_argument("--clear", action="store_true", help="blank old tool results, and write no summary")
asyncio.run(main(parser.parse_args()))
