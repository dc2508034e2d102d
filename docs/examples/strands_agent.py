"""Strands' agent with context_manager="auto", or with --sliding-window the manager that it has by default.

maze-runner audit --agent 'python docs/examples/strands_agent.py {mcp_config} {prompt} {context_window}'
"""

import argparse
import os

os.environ.update(AWS_EC2_METADATA_DISABLED="true", OTEL_SDK_DISABLED="true")

from strands import Agent
from strands.models.anthropic import AnthropicModel
from strands.tools.mcp import MCPClient


def main(options: argparse.Namespace) -> None:
    model = AnthropicModel(model_id=options.model, max_tokens=8192, context_window_limit=options.context_window)
    manager = None if options.sliding_window else "auto"
    tools = MCPClient.load_servers(options.mcp_config)
    agent = Agent(model=model, tools=tools, context_manager=manager, callback_handler=None)
    try:
        print(agent(options.prompt))
    finally:
        agent.cleanup()


parser = argparse.ArgumentParser()
parser.add_argument("mcp_config")
parser.add_argument("prompt")
parser.add_argument("context_window", type=int)
parser.add_argument("--model", default="claude-sonnet-4-6")
parser.add_argument("--sliding-window", action="store_true", help="drop the oldest messages, and write no summary")
main(parser.parse_args())
