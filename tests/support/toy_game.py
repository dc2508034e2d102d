"""A new game with moves, as the docs say to write one. It imports nothing of the tests, since a server loads it too."""

from maze_mcp.games.base import SEED, Level, Play, Solution, draw_seed
from maze_mcp.params import Param
from maze_mcp.scene import Scene, Tile
from maze_mcp.verdict import Verdict


class Ladder(Level):
    game = "ladder"
    rules = "Climb to the top of a ladder. A stride is one rung or two."
    params = (SEED, Param("rungs", "integer", "The ladder's length; 4 by default.", bounds=(1, 50)))
    play_tool = "Climb"
    action_params = (Param("stride", "string", "How far.", required=True, choices=("short", "long")),)

    def __init__(self, seed=None, rungs=4):
        self.seed, self.width, self.height = draw_seed() if seed is None else seed, 1, rungs

    @classmethod
    def recognises(cls, text):
        return False

    def arguments(self):
        return {"seed": self.seed, "rungs": self.height}

    def as_text(self):
        return "H\n" * self.height

    def prompt(self):
        return f"{self.rules} This one has {self.height} rungs."

    def solution(self):
        strides = (self.height + 1) // 2
        return Solution("long " * strides, strides)

    def judge(self, answer):
        if 2 * answer.count("long") + answer.count("short") < self.height:
            return Verdict("not_at_exit", "That is not the top.")
        return Verdict("ok", "That is the top.", len(answer.split()), self.optimal_length())

    def scene(self):
        return Scene(1, self.height, bytes([Tile.EXIT] + [Tile.OPEN] * (self.height - 1)))

    class Climbing(Play):
        rung = 0

        def act(self, action):
            self.steps += 1
            self.rung += 2 if action["stride"] == "long" else 1
            if self.rung >= self.level.height:
                self.status = "solved"
            return f"You are on rung {self.rung}."

    def start(self):
        return self.Climbing(self)
