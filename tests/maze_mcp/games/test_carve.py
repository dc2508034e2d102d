import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maze_mcp.games.carve import ALGORITHMS, carve_grid
from maze_mcp.games.search import shortest_path
from maze_mcp.grid import Grid

sides = st.integers(5, 40)
seeds = st.integers(0, 2**48)
algorithms = st.sampled_from(list(ALGORITHMS))


def open_cells(grid):
    return {(index % grid.width, index // grid.width) for index, cell in enumerate(grid.cells) if not cell}


def beside(cells):
    return {(x + dx, y + dy) for x, y in cells for dx, dy in ((0, 1), (1, 0), (0, -1), (-1, 0))}


def distances(grid):
    """This test's own search."""
    unreached, ring, found = open_cells(grid), {grid.entry}, {}
    for distance in range(len(unreached)):
        found |= dict.fromkeys(ring, distance)
        unreached -= ring
        ring = beside(ring) & unreached
    return found


@given(sides, sides, seeds, algorithms, st.sampled_from([0, 0.1, 1]))
def test_every_maze_is_solvable_at_its_exact_size(width, height, seed, algorithm, loops):
    grid = carve_grid(width, height, seed, algorithm, loops)
    found = distances(grid)

    assert len(grid.cells) == width * height
    assert (grid.entry, grid.exit) == ((1, 0), (width - 2, height - 1))
    assert found.keys() == open_cells(grid)
    assert len(shortest_path(grid)) - 1 == found[grid.exit]


@given(sides, sides, seeds, algorithms)
def test_the_border_is_one_cell_thick_with_two_openings(width, height, seed, algorithm):
    cells = open_cells(grid := carve_grid(width, height, seed, algorithm))

    assert {(x, y) for x, y in cells if x in (0, width - 1) or y in (0, height - 1)} == {grid.entry, grid.exit}
    assert {(1, 1), (width - 2, 1), (1, height - 2), (width - 2, height - 2)} <= cells


@given(sides, sides, seeds, algorithms)
def test_without_loops_there_is_one_way_between_any_two_cells(width, height, seed, algorithm):
    cells = open_cells(carve_grid(width, height, seed, algorithm))
    links = sum(((x + 1, y) in cells) + ((x, y + 1) in cells) for x, y in cells)

    assert links == len(cells) - 1


def test_loops_open_their_share_of_the_inner_walls():
    # 10 x 10 rooms have 180 walls between them, of which a tree opens 99.
    opened = len(open_cells(carve_grid(21, 21, 3, loops=1 / 3))) - len(open_cells(carve_grid(21, 21, 3)))

    assert opened == 27


@pytest.mark.parametrize(
    ("algorithm", "digest"), [("dfs", "c6f48d2338aa48fe"), ("prim", "0eeb42df61633866"), ("wilson", "800da38b6ef6c321")]
)
def test_a_seed_gives_the_same_maze_in_every_release(algorithm, digest):
    cells = carve_grid(100, 100, 0, algorithm).cells + carve_grid(31, 18, 7, algorithm, 0.2).cells

    assert hashlib.sha256(cells).hexdigest()[:16] == digest


def test_the_search_does_not_wrap_around_an_open_edge():
    grid = Grid(3, 3, bytes([0, 1, 0] * 3), entry=(2, 0), exit=(0, 1))

    assert shortest_path(grid) is None
