"""`maze-runner report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from runner.cli import options as o
from runner.cli.bench import Plot, PlotSave


def report(
    folders: Annotated[list[Path], Argument(help="Benchmarks, single runs, or folders of them.", metavar="DIR...")],
    out: Annotated[
        Path | None, Option(help="By default DIR itself; for several, a new folder under runs/.", metavar="DIR")
    ] = None,
    plot: Plot = False,
    plot_save: PlotSave = None,
    as_json: o.Json = False,
) -> None:
    """Make tables and report.html from stored runs, judged afresh. No model is called."""
    from runner.bench.report.exports import write_report
    from runner.bench.report.summary import read_report
    from runner.cli.bench_display import check_picture_name, show_plot, show_report
    from runner.trace.folder import new_run_path

    check_picture_name(plot_save)
    made = read_report(folders)
    out = out or (folders[0] if len(folders) == 1 else new_run_path())
    write_report(made, out)
    show_report(made, out, as_json=as_json)
    show_plot(made, plot_save, on_screen=plot)
