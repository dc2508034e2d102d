"""`report.html`: one file with no script, which asks the network for nothing."""

from collections import Counter
from datetime import UTC, datetime
from importlib.resources import files

from maze_mcp import __version__
from runner.bench.report import tables
from runner.bench.report.page.charts import accuracy_chart, waste_charts
from runner.bench.report.page.gallery import maze_gallery, wrong_answers
from runner.bench.report.page.markup import Content, Markup, tag
from runner.bench.report.summary import Report, episodes

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_ACCURACY = "Solved episodes out of those judged. A line is the 95% Wilson interval."
_PAIRS = (
    "Each figure is the player's less the other's, maze by maze, on n mazes. Calls and cost are compared where both "
    "solved the maze. * marks an interval that leaves out zero; among many comparisons, one in twenty does by chance."
)
_SPEND = "Prompt caching is priced in. The cost of a solve carries the episodes that failed."
_CALLS = "A repeat is in context if the earlier result was in the request, and evicted if the strategy had removed it."
_WASTE = "The share of calls that showed nothing new, by how full the window was."


def page(report: Report) -> str:
    title = f"Maze benchmark: {', '.join(report.games)}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("title", title),
        tag("style", Markup(files(__name__).joinpath("style.css").read_text(encoding="utf-8"))),
    )
    return f"<!doctype html>\n{tag('html', head, tag('body', tag('main', _body(report, title))), lang='en')}\n"


def _body(report: Report, title: str) -> Content:
    now = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    by_group = accuracy_chart(report) if len(report.groups) > 1 else None
    return [
        tag("h1", title),
        tag("p", f"{episodes(len(report.whole.scores))} · maze-mcp {__version__} · {now}", class_="faint"),
        tag("ul", (tag("li", note) for note in report.notes), class_="notes") if report.notes else None,
        _table_section(tables.accuracy_table(report), _ACCURACY, accuracy_chart(report, by_group=False)),
        _section("By size or level", None, by_group),
        _table_section(tables.pair_table(report.pairs), _PAIRS),
        _table_section(tables.reason_table(report)),
        _table_section(tables.measure_table(report), "Shares of the judged episodes, and the mean edit distance."),
        _table_section(tables.spend_table(report), _SPEND),
        _table_section(tables.call_table(report), _CALLS),
        _section("Waste against context fill", _WASTE, waste_charts(report)),
        _table_section(_error_table(report)),
        _section("Each maze", None, maze_gallery(report)),
        _section("Wrong answers", None, wrong_answers(report)),
    ]


def _section(title: str, explanation: str | None, content: Content) -> Content:
    if not content:
        return None
    return tag("section", tag("h2", title), explanation and tag("p", explanation, class_="faint"), content)


def _table_section(table: tables.Table, explanation: str | None = None, more: Content = None) -> Content:
    def row(kind: str, cells: list[str]) -> Markup:
        words = table.text_columns
        return tag("tr", (tag(kind, cell, class_="words" if at < words else None) for at, cell in enumerate(cells)))

    drawn = tag("table", tag("thead", row("th", table.headings)), tag("tbody", (row("td", it) for it in table.rows)))
    return _section(table.title, explanation, [tag("div", drawn, class_="wide"), more] if table.rows else None)


def _error_table(report: Report) -> tables.Table:
    counts = Counter(
        (it.label, score.detail) for it in report.players for score in it.scores if score.outcome == "error"
    )
    rows = [[label, detail, f"{count:,}"] for (label, detail), count in counts.items()]
    return tables.Table("Errors", ["Player", "What happened", "Episodes"], rows, text_columns=2)
