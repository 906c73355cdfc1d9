"""Finding how far a wide bank reaches costs little once it has been found."""

import earthworks as ew
from earthworks.core.edits.presets import PRESETS, Sizes
from earthworks.core.resolve.stack import resolve_stack
from support import box, ground_from
from support.work import CountingGround

SIZES = Sizes(blend=60.0, width=30.0, diagonal=1.5)


def test_a_dragged_embankment_reads_the_ground_under_it_about_once():
    ground = CountingGround(ground_from(lambda x, y: 0.0, 400, 1.0))

    def embankment(x):
        return [ew.Area(box(x, 190, x + 20, 210), height=70.0, fill_angle=45.0)]

    last = resolve_stack(embankment(190), ground)
    ground.samples = 0
    resolve_stack(embankment(191), ground, previous=last)
    assert ground.samples < 1.5 * (20 + 2 * 70) ** 2


def test_balancing_a_pad_does_not_search_for_its_reach_anew_in_each_round():
    ground = CountingGround(ground_from(lambda x, y: 0.45 * y, 400, 1.0))
    pad = ew.Area(box(165, 165, 235, 235), **PRESETS["pad"].options(SIZES))
    reach = resolve_stack([pad], ground)[0].grading.bank.reach
    assert ground.samples < 11 * (70 + 2 * reach) ** 2
