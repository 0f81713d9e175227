"""On the map of topics nothing overlaps, and like lies near like."""

import itertools

import numpy as np
import pytest

from pytreerae.arrays import unit_rows
from pytreerae.formats.topics_page import LABEL_LINE_HEIGHT
from pytreerae.tasks.search.topic_map import map_of


def members_of(sizes):
    return [range(*ends) for ends in itertools.pairwise(np.cumsum([0, *sizes]))]


@pytest.mark.parametrize(
    "sizes", [[1], [2, 1], [20, 15, 10, 5], [99_000, 997, 2, 1], [50] * 60], ids=len
)
@pytest.mark.parametrize("spread", [0, 1])
def test_islands_names_and_dots_keep_apart(sizes, spread):
    noise = np.random.default_rng(0).standard_normal((sum(sizes), 4), np.float32)
    names = ["A rather long name. " * (number % 5) for number in range(len(sizes))]
    topic_map = map_of(unit_rows(1 + spread * noise), members_of(sizes), names)

    boxes = []
    for (x, y, radius, width, lines, dots), size in zip(topic_map.islands, sizes, strict=True):
        boxes.append([x - radius, y - radius, x + radius, y + radius])
        boxes.append(
            [x - width / 2, y + radius, x + width / 2, y + radius + lines * LABEL_LINE_HEIGHT]
        )
        assert len(dots) == size and np.linalg.norm(dots, axis=1).max() < radius
        distances = np.linalg.norm(dots[:200, None] - dots[:200], axis=2)
        assert (distances < 0.8 * topic_map.spacing).sum() == len(distances)
    starts, ends = np.hsplit(np.array(boxes), 2)
    assert (starts >= 0).all() and (ends <= [topic_map.width, topic_map.height]).all()
    overlaps = np.minimum(ends[:, None], ends) - np.maximum(starts[:, None], starts)
    assert (overlaps > 1e-6).all(axis=2).sum() == len(boxes)


def test_like_topics_and_like_members_lie_near_each_other():
    random = np.random.default_rng(0)
    families = np.arange(12) % 3
    centres = 2 * np.eye(32)[families] + np.eye(32)[3:15]
    sides = np.tile([-0.5, 0.5], 12 * 20)
    points = centres.repeat(40, axis=0) + 0.02 * random.standard_normal((480, 32))
    points[:, -1] += sides
    islands = map_of(unit_rows(points), members_of([40] * 12), ["Name"] * 12).islands

    def mean_distances(places, kinds):
        distances = np.linalg.norm(places[:, None] - places, axis=2)
        is_alike = kinds[:, None] == kinds
        return distances[is_alike & (distances > 0)].mean(), distances[~is_alike].mean()

    for places, kinds in [
        (np.array([island[:2] for island in islands]), families),
        (islands[0].dots, sides[:40]),
    ]:
        alike, unlike = mean_distances(places, kinds)
        assert alike < 0.8 * unlike
