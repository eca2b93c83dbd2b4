"""What makes a picture a figure: its scale, its background, its size, and a camera that moves."""

import numpy as np
import pytest
from PIL import Image

BALL = {"box": "{size: [8, 8, 8], origin: -4}", "particles": "[{positions: [[2, 0, 1]], diameter: 2}]"}
FRONT = "camera: {center: [0, 0, 0], height: 10, azimuth: 0, elevation: 0, projection: orthographic}"


def picture(carom, size, **keys):
    results = carom.run(**keys, output=f"[{{image: a.png, size: {list(size)}}}]")
    return np.array(Image.open(results.folder / "a.png"), int)


def runs_of(row):
    """The first index of each, and its length."""
    edges = np.flatnonzero(np.diff(np.concatenate([[0], row, [0]]).astype(int)))
    return list(zip(edges[::2], edges[1::2] - edges[::2], strict=True))


@pytest.mark.parametrize(
    ("bar", "camera", "length"),
    [
        ("3.7", FRONT, 3.7),
        ("{length: 2.5, label: '2.5 µm %s'}", "camera: {center: [0, 0, 0], height: 10}", 2.5),
        ("true", FRONT, 2),
    ],
)
def test_a_scale_bar_has_its_length(carom, bar, camera, length):
    keys = BALL | {"box": "{size: [80, 80, 80], origin: -40}"}
    dark = picture(carom, (640, 400), **keys, view=f"{{{camera}, labels: false, scale_bar: {bar}}}").max(axis=2) < 60
    assert max(size for row in dark[350:] for _, size in runs_of(row)) == pytest.approx(40 * length, abs=0.51)


def test_ticks_stand_at_their_values_on_the_axes_and_the_colour_bar(carom):
    pixels = picture(
        carom,
        (800, 640),
        box="{size: [11, 8], origin: [-3.3, -4]}",
        grid="{spacing: 1, dt: 1, fields: {u: {initial: x, rate: 0}}}",
        dynamics=None,
        view="{camera: {center: [0, 0], height: 16}, axes: true, range: [-2, 8], ticks: [-1, 0.5, 6]}",
    )
    ticks = [first + size / 2 for first, size in runs_of(pixels[320 + 4 * 40 + 3].max(axis=1) < 180) if first > 270]
    assert ticks == pytest.approx([400 + 40 * x for x in (-2, 0, 2, 4, 6)], abs=1)
    colored = np.ptp(pixels[590:], axis=2) > 30
    left, length = runs_of(colored.any(axis=0))[0]
    below = pixels[590 + np.flatnonzero(colored.any(axis=1))[-1] + 2, left:]
    ticks = [first for first, _ in runs_of(below.max(axis=1) < 100)]
    assert ticks == pytest.approx([length * (value + 2) / 10 for value in (-1, 0.5, 6)], abs=1.5)


def test_a_transparent_picture_gives_the_opaque_one_when_it_is_laid_on_white(carom):
    view = "{shadows: true, axes: true, scale_bar: true, labels: false, background: %s}"
    clear, white = (picture(carom, (300, 200), **BALL, view=view % color) for color in ("transparent", "white"))
    opacity = clear[:, :, 3:] / 255
    assert (opacity.min(), opacity.max(), white.shape[2]) == (0, 1, 3)
    assert ((opacity > 0.1) & (opacity < 0.9)).sum() > 300
    assert np.abs(clear[:, :, :3] * opacity + 255 * (1 - opacity) - white).max() <= 3


@pytest.mark.parametrize("is_wide", [True, False])
def test_a_picture_in_tiles_is_the_whole_one_and_more(carom, is_wide):
    places = [[k * is_wide, k % 2, k * (not is_wide)] for k in range(-205, 206)]
    axis = [1, 0, 0] if is_wide else [0, 0, 1]
    keys = {
        "box": "{size: [420, 4, 420], origin: [-210, -2, -210]}",
        "particles": f"[{{positions: {places}, diameter: 1.3}}]",
        "walls": f"{{rod: {{cylinder: {{center: [1, 0, 1], axis: {axis}, radius: 0.3}}}}}}",
    }

    def strip(length):
        camera = FRONT.replace("height: 10", f"height: {(60 if is_wide else length) / 20}")
        pixels = picture(carom, (length, 60) if is_wide else (60, length), **keys, view=f"{{{camera}, labels: false}}")
        return pixels if is_wide else pixels.swapaxes(0, 1)

    tiled, whole = strip(8200), strip(8000)
    assert whole.std() > 30
    # The occlusion of the tiled one is found at half the size. At a seam a whole column would be out.
    assert np.abs(tiled[:, 100:-100] - whole)[:, 200:-200].mean(axis=(0, 2)).max() < 6


def test_a_camera_circles_and_pans_by_its_formulas(carom):
    def blue_of(path):
        pixels = np.array(Image.open(path), int)
        rows, columns = np.nonzero(pixels[:, :, 2] - pixels[:, :, 0] > 50)
        return (columns.mean() + 0.5 - 100) / 20, (100 - rows.mean() - 0.5) / 20

    camera = "{center: [0, 0, t/2], height: 10, azimuth: 90*t, elevation: 0, projection: orthographic}"
    output = "[{image: 'a{}.png', interval: 0.5, size: [200, 200]}]"
    results = carom.run(**BALL, run="[{time: 2}]", output=output, view=f"{{labels: false, camera: {camera}}}")
    for k in range(5):
        expected = (2 * np.cos(np.pi * k / 4), 1 - k / 4)
        assert blue_of(results.folder / f"a{k:06}.png") == pytest.approx(expected, abs=0.05)
