"""Seeded maze generators. Their draws are frozen: a seed must give the same maze in every release."""

from collections.abc import Callable
from random import Random

from maze_mcp.grid import OPEN, WALL, Grid

Carver = Callable[[bytearray, bytearray, int, int, Random], None]
"""Takes the cells, the rooms not yet reached, the grid's width, the first room and the source of chance."""


def carve_rooms(columns: int, rows: int, rng: Random, algorithm: str = "dfs") -> bytearray:
    """A closed grid of (2 * columns + 1) x (2 * rows + 1) cells, with one way between any two rooms."""
    width, height = 2 * columns + 1, 2 * rows + 1
    cells = bytearray([WALL]) * (width * height)
    # Two spare rows catch looks past the top (a negative index) and the bottom, so no carver checks bounds.
    waiting = bytearray(width * (height + 2))
    for y in range(1, height, 2):
        cells[y * width + 1 : (y + 1) * width : 2] = bytes([OPEN]) * columns
        waiting[y * width + 1 : (y + 1) * width : 2] = b"\1" * columns
    row = _below(rows, rng)
    column = _below(columns, rng)
    ALGORITHMS[algorithm](cells, waiting, width, (2 * row + 1) * width + 2 * column + 1, rng)
    return cells


def carve_grid(width: int, height: int, seed: int, algorithm: str = "dfs", loops: float = 0.0) -> Grid:
    """A maze of exactly this size, walls included, entered at the top left and left at the bottom right."""
    rng = Random(seed)
    columns, rows = (width - 1) // 2, (height - 1) // 2
    cells = carve_rooms(columns, rows, rng, algorithm)
    odd_width = 2 * columns + 1
    if loops:
        _open_inner_walls(cells, odd_width, loops, rng)
    lines = [cells[start : start + odd_width] for start in range(0, len(cells), odd_width)]
    # An even side doubles its middle wall line, which keeps the border one cell thick.
    if width % 2 == 0:
        doubled = columns // 2 * 2
        lines = [line[: doubled + 1] + line[doubled:] for line in lines]
    if height % 2 == 0:
        doubled = rows // 2 * 2
        lines.insert(doubled, lines[doubled])
    lines[0][1] = lines[-1][-2] = OPEN
    return Grid(width, height, b"".join(lines), entry=(1, 0), exit=(width - 2, height - 1))


def _below(limit: int, rng: Random) -> int:
    """Draws as `Random.randrange` does today; written out because Python does not promise to keep that."""
    bits = limit.bit_length()
    while (drawn := rng.getrandbits(bits)) >= limit:
        pass
    return drawn


def _take(pool: list[int], rng: Random) -> int:
    index = _below(len(pool), rng)
    pool[index], pool[-1] = pool[-1], pool[index]
    return pool.pop()


def _steps(width: int) -> tuple[int, int, int, int]:
    """From a room to its wall: north, south, east, west."""
    return -width, width, 1, -1


def _depth_first(cells: bytearray, waiting: bytearray, width: int, room: int, rng: Random) -> None:
    # The hot loop of every benchmark: the choices for each set of waiting neighbours are looked up, and
    # `_below` is inlined.
    choices = [tuple(step for bit, step in enumerate(_steps(width)) if mask >> bit & 1) for mask in range(16)]
    draws = [(steps, len(steps), len(steps).bit_length()) for steps in choices]
    getrandbits, down = rng.getrandbits, 2 * width
    way_back: list[int] = []
    waiting[room] = 0
    while True:
        mask = waiting[room - down] + 2 * waiting[room + down] + 4 * waiting[room + 2] + 8 * waiting[room - 2]
        if mask:
            steps, count, bits = draws[mask]
            while (drawn := getrandbits(bits)) >= count:
                pass
            if count > 1:
                way_back.append(room)
            step = steps[drawn]
            cells[room + step] = OPEN
            room += step + step
            waiting[room] = 0
        elif way_back:
            room = way_back.pop()
        else:
            return


def _prim(cells: bytearray, waiting: bytearray, width: int, room: int, rng: Random) -> None:
    steps = _steps(width)
    doors: list[int] = []

    def enter(room: int) -> None:
        waiting[room] = 0
        doors.extend(room * 4 + side for side, step in enumerate(steps) if waiting[room + 2 * step])

    enter(room)
    while doors:
        room, side = divmod(_take(doors, rng), 4)
        if waiting[beyond := room + 2 * steps[side]]:
            cells[room + steps[side]] = OPEN
            enter(beyond)


def _wilson(cells: bytearray, waiting: bytearray, width: int, room: int, rng: Random) -> None:
    steps, is_room = _steps(width), bytes(waiting)
    left_by = bytearray(len(waiting))
    waiting[room] = 0
    start = 0
    while (start := waiting.find(1, start)) >= 0:
        # Keeping only the last way out of each room erases the walk's loops.
        room = start
        while waiting[room]:
            side = rng.getrandbits(2)
            if is_room[beyond := room + 2 * steps[side]]:
                left_by[room], room = side, beyond
        room = start
        while waiting[room]:
            step = steps[left_by[room]]
            waiting[room], cells[room + step] = 0, OPEN
            room += 2 * step


def _open_inner_walls(cells: bytearray, width: int, share: float, rng: Random) -> None:
    walls = [
        index
        for y in range(1, len(cells) // width - 1)
        for index in range(y * width + 1 + y % 2, (y + 1) * width - 1, 2)
        if cells[index] == WALL
    ]
    for _ in range(round(share * len(walls))):
        cells[_take(walls, rng)] = OPEN


ALGORITHMS: dict[str, Carver] = {"dfs": _depth_first, "prim": _prim, "wilson": _wilson}
