import io
import re
from itertools import combinations, permutations

import numpy as np
import pygame
import pytest

from vmt_assets.palette import SKY, VERMILLION, Look, good_look, good_looks, hex_to_rgb
from vmt_assets.sprites import sprite_names, sprite_svg
from vmt_viewer.paint.sprites import sprite

PICTURED = [
    "apples",
    "fish",
    "grass",
    "water",
    "wine",
    "bread",
    "spice",
    "sugar",
    "grain",
    "wood",
    "cloth",
    "coins",
    "gems",
]
OTHERS = ["guns", "butter", "x", "y", "leisure", "good1", "good2", "Apple", "wheat", "米"]
PLAIN = {f"good-{shape}" for shape in ("circle", "square", "triangle", "diamond", "bar")}
# Full colour vision, then protanopia, deuteranopia and tritanopia after Machado and others (2009).
VISIONS = [
    np.eye(3),
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
]
TO_XYZ = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])


def as_seen(color, vision):
    """In CIELAB."""
    linear = ((np.array(hex_to_rgb(color)) / 255 + 0.055) / 1.055) ** 2.4
    x, y, z = np.cbrt(TO_XYZ @ (vision @ linear).clip(0, 1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def test_apples_and_fish_keep_their_looks_in_any_company():
    for goods in permutations(["wood", "fish", "sugar", "apples"]):
        looks = good_looks(goods)
        assert looks["apples"] == Look(VERMILLION, "good-apple")
        assert looks["fish"] == Look(SKY, "good-fish")


def test_any_two_goods_differ_clearly_and_look_the_same_in_either_order():
    for goods in combinations(PICTURED + OTHERS, 2):
        looks = good_looks(goods)
        one, other = looks.values()
        assert looks == good_looks(goods[::-1])
        assert one.sprite != other.sprite
        for vision in VISIONS:
            gap = np.linalg.norm(as_seen(one.color, vision) - as_seen(other.color, vision))
            assert gap > 20, goods


def test_seven_goods_have_seven_colours_and_a_late_one_takes_none_of_six():
    assert len({look.color for look in good_looks(OTHERS[:7]).values()}) == 7
    six = good_looks(PICTURED[:6]).values()
    assert good_look("wood", six).color not in {look.color for look in six}


@pytest.mark.parametrize("goods", [PICTURED, OTHERS[:5]])
def test_a_good_has_a_picture_of_its_own_or_a_plain_token(goods):
    names = [look.sprite for look in good_looks(goods).values()]
    assert {name in PLAIN for name in names} == {goods != PICTURED}
    drawn = {pygame.image.tobytes(sprite(name, 13, SKY), "RGBA") for name in names}
    assert len(drawn) == len(goods)


def test_every_sprite_is_whole_at_any_size_even_where_a_view_box_is_not_scaled():
    for name in sprite_names():
        small = re.sub(r'viewBox="[^"]*"', "", sprite_svg(name, size=32))
        drawn = pygame.image.load(io.BytesIO(small.encode()), "sprite.svg").get_bounding_rect(64)
        whole = sprite(name, 64, SKY).get_bounding_rect(64)
        assert [*drawn] == pytest.approx([side / 2 for side in whole], abs=2), name
