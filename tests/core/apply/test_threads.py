"""A whole terrain is graded in pieces, on as many threads as there are cores."""

import threading

import numpy as np

import earthworks as ew
from earthworks.core import parallel
from earthworks.core.apply.stack import Stack
from earthworks.core.resolve.stack import resolve_stack
from support import box, hills, same_bits
from support.levels import lake, pad, river, road


def test_any_number_of_threads_gives_the_bits_of_one_piece(monkeypatch):
    ground, rough = hills((600, 1100), 0.5), {"roughness": 0.5, "detail": 0.7, "rounding": 3.0}
    edits = [
        lake(box(230, 230, 290, 280), 92.0),
        river((20, 250), (150, 265), (240, 255), **rough),
        ew.Area([(470, 220, 150), (540, 230, 170), (530, 290, 140), (480, 280, 175)]),
        pad(box(235, 100, 265, 130), **rough),
        pad(box(240, 138, 275, 160)),
        road((10, 40), (200, 200), (180, 290), **rough),
        road((100, 116), (300, 60), (540, 150)),
    ]
    whole = ground.heights.copy()
    resolve_stack(edits, ground).stack.apply(ground.grid.samples(ground.grid.whole), whole)

    threads, apply = set(), Stack.apply
    monkeypatch.setattr(
        Stack, "apply", lambda *given: threads.add(threading.get_ident()) or apply(*given)
    )
    for cores in 1, 2, 7:
        monkeypatch.setattr(parallel, "core_count", lambda cores=cores: cores)
        threads.clear()
        assert same_bits(ground.apply(edits).heights, whole)
        assert (len(threads - {threading.get_ident()}) > 1) == (cores > 1)
    assert np.count_nonzero(whole != ground.heights) > 50_000
