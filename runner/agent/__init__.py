"""The thin runner: a loop that asks a model, runs its calls over MCP, and emits events."""
