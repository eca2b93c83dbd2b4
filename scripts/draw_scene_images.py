#!/usr/bin/env python3
"""Draws the images that shipped scenes read: scenes/gradient-mixer.png and scenes/rock.tif."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

SCENES = Path(__file__).resolve().parents[1] / "scenes"
# In pixels.
WIDTH, LANE, STAGE, SWING, HEIGHT = 8, 56, 128, 16, 288


def draw_channel(draw: ImageDraw.ImageDraw, corners: list[tuple[int, int]], width: int = WIDTH) -> None:
    for ends in zip(corners, corners[1:], strict=False):
        (left, top), (right, bottom) = np.min(ends, axis=0) - width // 2, np.max(ends, axis=0) + width // 2 - 1
        draw.rectangle((left, top, right, bottom), fill=1)


def lanes(count: int) -> list[int]:
    return [HEIGHT // 2 + LANE * (2 * k + 1 - count) // 2 for k in range(count)]


def serpentine(x: int, y: int) -> list[tuple[int, int]]:
    levels = [0, SWING, -SWING, SWING, -SWING, SWING, 0]
    turns = [(x + 3 * WIDTH + 2 * WIDTH * k, y + levels[k + side]) for k in range(6) for side in (0, 1)]
    return [(x, y), *turns, (x + STAGE, y)]


def draw_mixer() -> Image.Image:
    """Two streams are split and mixed into three, four and five, which then flow side by side. Channels are white."""
    image = Image.new("1", (560, HEIGHT))
    draw, x = ImageDraw.Draw(image), 56
    for y in lanes(2):
        draw.ellipse((6, y - 14, 33, y + 13), fill=1)
        draw_channel(draw, [(20, y), (x, y)])
    for count in (3, 4, 5):
        draw_channel(draw, [(x, y) for y in lanes(count)])
        for y in lanes(count):
            draw_channel(draw, serpentine(x, y))
        x += STAGE
    for k, y in enumerate(lanes(5)):
        turn, near = x + 12 * (abs(k - 2) - 1), HEIGHT // 2 + 12 * (k - 2)
        draw_channel(draw, [(x - 12, y), (turn, y), (turn, near), (x + 30, near)])
    draw.rectangle((x + 26, HEIGHT // 2 - 28, image.width, HEIGHT // 2 + 27), fill=1)
    return image


def draw_rock(side: int = 96) -> list[Image.Image]:
    """A model of sandstone, not a scan: grains that overlap at random, until a quarter of the volume is left."""
    random, solid = np.random.default_rng(1), np.zeros((side,) * 3, dtype=bool)
    voxels = np.indices(solid.shape) + 0.5
    while solid.mean() < 0.75:
        center, radius = random.uniform(-10, side + 10, (3, 1, 1, 1)), random.uniform(9, 14)
        solid |= ((voxels - center) ** 2).sum(axis=0) < radius**2
    return [Image.fromarray((255 * layer).astype(np.uint8)) for layer in solid]


if __name__ == "__main__":
    draw_mixer().save(SCENES / "gradient-mixer.png", optimize=True)
    first, *others = draw_rock()
    first.save(SCENES / "rock.tif", save_all=True, append_images=others, compression="tiff_adobe_deflate")
