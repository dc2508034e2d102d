"""`maze-runner check`."""

from dataclasses import asdict

import typer

from runner.cli import options
from runner.cli.output import EXIT_FAILED, say, show, show_json


def check(
    model: options.ModelName = None,
    base_url: options.BaseUrl = None,
    server: options.ServerUrl = None,
    json: options.Json = False,
) -> None:
    """Test the connection to the model and to the MCP server. The model is sent one request of a few tokens."""
    run_check(model, base_url, server, as_json=json)


def run_check(model: str | None, base_url: str | None, server: str | None, *, as_json: bool = False) -> None:
    """Prints what it found. Raises typer.Exit where something failed, and MazeError for a bad name or no key."""
    import anyio

    from runner.agent.checks import check_model, check_server
    from runner.models import DEFAULT_SCRIPT, default_model_name, open_model
    from runner.models.base import ModelOptions

    opened = open_model(model or default_model_name(base_url), ModelOptions(base_url=base_url))
    if not model and opened.name == DEFAULT_SCRIPT:
        say("No Claude key is set (ANTHROPIC_API_KEY) and no --model is given, so only the script is tested.")
    findings = {"model": anyio.run(check_model, opened), "server": anyio.run(check_server, server)}
    ok = all(finding.ok for finding in findings.values())
    if as_json:
        show_json({"ok": ok} | {part: asdict(finding) for part, finding in findings.items()})
    else:
        for part, finding in findings.items():
            show(f"{'ok' if finding.ok else 'FAILED':7}{part:7}{finding.name}: {finding.detail}")
    if not ok:
        raise typer.Exit(EXIT_FAILED)
