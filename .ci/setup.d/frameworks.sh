#!/usr/bin/env bash
# The agent frameworks of docs/examples. They disagree about the version of mcp, so each gets a venv of its own.
set -euo pipefail
home="${MAZE_TEST_TOOLS:?set MAZE_TEST_TOOLS}/frameworks"

install() {
  local venv="$home/$1"
  shift
  [ "$(cat "$venv/ready" 2>/dev/null)" = "$*" ] && return
  python -m venv --clear "$venv"
  "$venv/bin/python" -m pip install --quiet "$@"
  echo "$*" >"$venv/ready"
}

install langchain langchain==1.7.1 langchain-mcp-adapters==0.3.2 langchain-anthropic==1.9.3 langchain-openai==1.8.11
install pydantic-ai 'pydantic-ai-slim[anthropic,mcp,openai]==2.81.0' pydantic-ai-harness==0.81.0
install openai-agents openai-agents==0.28.0
install strands 'strands-agents[anthropic]==1.70.0'
