"""The `maze-runner` command."""
