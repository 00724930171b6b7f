"""A tiny board whose routing runs every kernel, and a tiny grid for that of the pair router."""

from pathlib import Path

import numpy as np

from kiwright.design.copper.pair_wave import wave
from kiwright.design.router.problem import Problem
from kiwright.design.router.request import Request
from kiwright.design.router.solution import Solver
from kiwright.model.blobs import Blob
from kiwright.model.project import Design, Project

# Two nets that must cross.
_PADS = [(1, 3, 1), (5, 3, 1), (3, 1, 2), (3, 5, 2), (5, 5, 2)]
_PAD = '(pad "1" smd rect (at {0} {1}) (size 1 1) (layers "F.Cu") (net {2} "N{2}"))'
_BOARD = f"""(kicad_pcb (version 20241229) (layers (0 "F.Cu" signal) (2 "B.Cu" signal))
(net 1 "N1") (net 2 "N2") (footprint "" (at 0 0) {"".join(_PAD.format(*pad) for pad in _PADS)})
(gr_rect (start 0 0) (end 6 6) (layer "Edge.Cuts")))"""


def route_sample() -> None:
    project = Project("sample", "sample", Path(), Path())
    files = {project.board_file: Blob(_BOARD.encode(), project.board_file)}
    solver = Solver(Problem(Design(project, files.get), Request()), lambda *_: None)
    solver.route()
    solver.finish()
    wave(np.full((2, 3, 3), np.inf), 1, np.array([4], np.int64), -1, np.zeros(9), False)
