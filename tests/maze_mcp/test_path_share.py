import pytest

from maze_mcp import make_level
from maze_mcp.episode import Episode
from maze_mcp.games import GAMES, read_level

# The way is S2 E2 S2. At (1, 2) a dead end goes on south, and at (3, 2) one goes north.
FORKED = "#S###\n# # #\n#   #\n# # #\n###E#"


def share_after(level, *answers):
    episode = Episode(level)
    for answer in answers:
        episode.answer(answer)
    return episode.measures()["path_share"]


@pytest.mark.parametrize(
    ("answer", "gained"),
    [
        ("S2 E2 S2", 6),
        ("S2 E2 S1", 5),
        ("S2 E2 N1", 3),
        ("S3", 1),
        ("S1 E2 S3", 1),  # Past the wall, nothing counts.
        ("S2 N2 S2 N2", 0),
        ("(3, 2), (3, 3), (3, 4)", 0),
        ("I found the exit.", 0),
    ],
)
def test_a_path_scores_what_it_gains_before_its_fault(answer, gained):
    episode = Episode(read_level(FORKED))
    for action in episode.level.reference_actions():
        episode.act(action)
    episode.answer(answer)
    assert episode.measures()["path_share"] == pytest.approx(gained / 6)


@pytest.mark.parametrize("game", GAMES)
def test_no_path_is_0_and_a_failed_episode_has_its_optimal_length(game):
    episode = Episode(make_level(game, seed=3))
    assert episode.measures()["path_share"] == 0
    episode.answer("I give up.")
    measures = episode.measures()
    assert (measures["path_share"], measures["optimal_length"]) == (0, episode.level.solution().length)


@pytest.mark.parametrize(("game", "options"), [("ascii", {"directional_mode": True}), ("tokens", {}), ("ice", {})])
def test_half_a_solution_is_half_and_the_whole_is_1(game, options):
    level = make_level(game, seed=40, **options)
    moves = level.solution().answer.replace("><", ">,<").split(",")
    half = len(moves) // 2
    assert half and share_after(level, ",".join(moves[:half])) == pytest.approx(half / len(moves))
    assert share_after(level, ",".join(moves)) == 1


def test_on_ice_the_moves_played_are_the_path_where_no_answer_is():
    episode = Episode(make_level("ice", level_index=40))
    for action in list(episode.level.reference_actions())[:2]:
        episode.act(action)
    episode.answer("I give up.")
    assert episode.measures()["path_share"] == pytest.approx(2 / episode.level.optimum)


def test_it_is_null_where_there_is_no_shortest_path():
    for text in ("#S###\n#   #\n#####\n#   #\n###E#", "#####\n#a#e#\n#####"):
        measures = Episode(read_level(text)).measures()
        assert measures["path_share"] is None and measures["optimal_length"] is None
