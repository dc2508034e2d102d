"""Somebody else's agent as the player. We report what the server's journal shows, and with a tap, its requests."""

from runner.outside.command import check_agent, check_command
from runner.outside.run import run_outside_agent
from runner.outside.target import tap_address

__all__ = ["check_agent", "check_command", "run_outside_agent", "tap_address"]
