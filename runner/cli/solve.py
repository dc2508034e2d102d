"""`maze-runner solve`."""

from functools import partial
from typing import Annotated

from typer import Option

from runner.cli.check import check
from runner.cli.consent import get_consent
from runner.cli.flags import Flags
from runner.cli.levels import level_from_flags
from runner.cli.options import ONE_RUN_OUTPUT, OutputOptions
from runner.cli.playing import play_and_report
from runner.settings import ExecutionOptions, MazeSelection, RunSettings
from runner.start import check_run
from runner.trace.folder import RunFolder


def solve(
    maze: Annotated[MazeSelection, Flags(MazeSelection, without=("maze_sizes", "mazes_per_size", "dataset", "load"))],
    settings: Annotated[RunSettings, Flags(RunSettings)],
    execution: Annotated[ExecutionOptions, Flags(ExecutionOptions, "tensor_parallel_size")],
    output: Annotated[OutputOptions, Flags(OutputOptions, *ONE_RUN_OUTPUT)],
    test_connection: Annotated[bool, Option("--test-connection", help="The same as `check`.")] = False,
    changes_nothing: Annotated[bool, Option("--cli", "--auto-solve", hidden=True)] = False,
) -> None:
    """Play one episode, and leave its trace, result and pictures."""
    if test_connection:
        check(settings, output)
        return
    run = check_run(settings, level_from_flags(maze), execution)
    get_consent(run.quote(wary=not settings.model), yes=output.yes, named=bool(settings.model))
    folder = RunFolder.create(output.out)
    play_and_report(partial(run.play, folder), folder, output)
