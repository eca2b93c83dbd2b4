"""Images as other programs write them, and files that are not whole."""

import numpy as np
import pytest
import tifffile
from imaging import fluid, solid_cells
from PIL import Image

# No two sides are alike, and a row ends within a byte, a tile and a word of 64 bits.
STACK = np.random.default_rng(0).uniform(size=(5, 19, 70)) < 0.3
SLICE = STACK[0]


def levels(mask, dtype):
    """Noise in which the solid is what lies above 100. Read with its bytes swapped, it would not be."""
    noise = np.random.default_rng(1).integers(0, 27, mask.shape)
    return (101 * mask + noise).astype(dtype)


def with_tifffile(dtype, **options):
    return lambda path: tifffile.imwrite(path, levels(STACK, dtype), **options)


def with_pillow(dtype, **options):
    def write(path):
        first, *others = map(Image.fromarray, STACK if dtype is bool else levels(STACK, dtype))
        first.save(path, "TIFF", save_all=True, append_images=others, **options)

    return write


def with_thumbnails(path):
    with tifffile.TiffWriter(path) as file:
        for layer in levels(STACK, "u1"):
            file.write(layer)
            file.write(layer[::4, ::4], subfiletype=1)


def as_npy(array):
    def write(path):
        with path.open("wb") as file:
            np.save(file, array)

    return write


ABOVE = 'solid: "value > 100"'
RAW = f"{ABOVE}, shape: {list(STACK.shape)}"
STACKS = {
    "ImageJ": (with_tifffile("u1", imagej=True, byteorder=">", metadata={"axes": "ZYX"}), ABOVE),
    "ImageJ of 16 bits": (with_tifffile("u2", imagej=True, byteorder=">"), ABOVE),
    "ImageJ of floats": (with_tifffile("f4", imagej=True, byteorder=">"), ABOVE),
    "ImageJ of over 4 GB": (with_tifffile("u2", imagej=True, byteorder=">", truncate=True), ABOVE),
    "signed": (with_tifffile("i2"), ABOVE),
    "32 bits": (with_tifffile("u4", byteorder=">"), ABOVE),
    "doubles": (with_tifffile("f8"), ABOVE),
    "Deflate": (with_tifffile("u2", compression="zlib", predictor=True, rowsperstrip=4), ABOVE),
    "Deflate, big-endian": (with_tifffile("u2", compression="zlib", byteorder=">"), ABOVE),
    "tiles": (with_tifffile("u2", tile=(16, 32)), ABOVE),
    "BigTIFF": (with_tifffile("u1", bigtiff=True), ABOVE),
    "OME": (with_tifffile("u2", ome=True, metadata={"axes": "ZYX"}), ABOVE),
    "white for 0": (with_tifffile("u1", photometric="miniswhite"), ABOVE),
    "palette": (with_tifffile("u1", colormap=np.tile(np.arange(256, dtype="u2")[::-1] * 257, (3, 1))), ABOVE),
    "colour": (lambda path: tifffile.imwrite(path, np.stack([levels(STACK, "u1")] * 3, axis=-1)), ABOVE),
    "thumbnails": (with_thumbnails, ABOVE),
    "bools": (lambda path: tifffile.imwrite(path, STACK), "solid: true"),
    "LZW": (with_pillow("u2", compression="tiff_lzw"), ABOVE),
    "PackBits": (with_pillow("u1", compression="packbits"), ABOVE),
    "fax": (with_pillow(bool, compression="group4"), "solid: 1"),
    "NPY": (as_npy(STACK), "solid: 1"),
    "NPY of labels": (as_npy(np.asfortranarray(np.where(STACK, -7, levels(STACK, int)))), "solid: -7"),
    "NPY of floats": (as_npy(np.where(STACK, 0.1, 0.7).astype("f4")), "solid: 0.1"),
    "raw": (levels(STACK, "u1").tofile, f"{RAW}, dtype: uint8"),
    "raw floats": (levels(STACK, "<f4").tofile, f"{RAW}, dtype: float32"),
    "raw, big-endian": (levels(STACK, ">u2").tofile, f"{RAW}, dtype: uint16, byte_order: big"),
}


def voxels(keys, file="scan"):
    return f"voxels: {{file: {file}, spacing: 1, {keys}}}"


def refusal(carom, keys, shape=STACK.shape, **options):
    return carom.refusal(**fluid(shape[::-1], voxels(keys, **options)))


@pytest.mark.parametrize("name", STACKS)
def test_a_stack_gives_the_same_cells_in_every_format(carom, name):
    write, keys = STACKS[name]
    write(carom.folder / "scan")
    assert np.array_equal(solid_cells(carom, STACK.shape[::-1], voxels(keys)), STACK)


def painted(solid, empty):
    return np.where(SLICE[::-1, :, None], solid, empty).astype("u1")


PICTURES = {
    "grey": (Image.fromarray(levels(SLICE[::-1], "u1")), ABOVE),
    "16 bits": (Image.fromarray(SLICE[::-1] * np.uint16(1000)), "solid: 1000"),
    "1 bit": (Image.fromarray(SLICE[::-1]), "solid: 255"),
    "colour": (Image.fromarray(painted([0, 0, 200], [255, 255, 0])), 'solid: "value < 128"'),
    "palette": (Image.fromarray(painted([0, 0, 0], [255, 255, 255])).quantize(2), "solid: 0"),
    "black on nothing": (Image.fromarray(painted([0, 0, 0, 255], [0, 0, 0, 0])), "solid: 0"),
}


@pytest.mark.parametrize("name", PICTURES)
def test_a_png_has_its_top_row_at_the_highest_y(carom, name):
    picture, keys = PICTURES[name]
    picture.save(carom.folder / "scan", "PNG")
    assert np.array_equal(solid_cells(carom, SLICE.shape[::-1], voxels(keys)), SLICE)


def test_one_page_of_a_tiff_has_the_rows_of_its_array(carom):
    tifffile.imwrite(carom.folder / "scan", painted([0, 0, 0, 255], [0, 0, 0, 0])[::-1])
    assert np.array_equal(solid_cells(carom, SLICE.shape[::-1], voxels("solid: 0")), SLICE)


@pytest.mark.parametrize("share", [0.001, 0.03, 0.4, 0.8])
@pytest.mark.parametrize("name", ["ImageJ", "ImageJ of over 4 GB", "Deflate", "tiles", "colour", "LZW", "NPY", "raw"])
def test_a_stack_that_is_cut_off_is_called_so(carom, name, share):
    write, keys = STACKS[name]
    path = carom.folder / "scan"
    write(path)
    path.write_bytes(path.read_bytes()[: max(6, int(share * path.stat().st_size))])
    message = refusal(carom, keys)
    assert message.startswith("scene.yaml:")
    assert message.count("\n") == 1
    assert ": scan " in message
    assert "cut off" in message or "not a whole" in message


@pytest.mark.parametrize("length", [20, 300, -30])
def test_a_png_that_is_cut_off_is_called_so(carom, length):
    path = carom.folder / "scan"
    PICTURES["grey"][0].save(path, "PNG")
    path.write_bytes(path.read_bytes()[:length])
    assert "scan is cut off or damaged" in refusal(carom, ABOVE, SLICE.shape)


def with_a_smaller_page(path):
    tifffile.imwrite(path, levels(SLICE, "u1"))
    tifffile.imwrite(path, levels(SLICE[1:], "u1"), append=True)


def with_channels(path):
    tifffile.imwrite(path, np.stack([levels(STACK, "u1")] * 2, axis=1), imagej=True, metadata={"axes": "ZCYX"})


GREY = with_tifffile("u1")
BYTES = levels(STACK, "u1").tofile


@pytest.mark.parametrize(
    ("write", "keys", "expected"),
    [
        (GREY, "solid: 255", "selects no voxel of scan, whose values run from 0 to 127; give the value of the solid"),
        (GREY, 'solid: "value < 128"', "selects every voxel of scan, whose values run from 0 to 127"),
        (GREY, 'solid: "sqrt(value - 5)"', "'solid' is not a number where scan holds"),
        (GREY, 'solid: "valeu > 5"', "did you mean 'value'"),
        (GREY, f"{RAW}, dtype: uint8", "scan is a TIFF file, and not raw; remove `shape` and `dtype`"),
        (as_npy(0 * STACK), "solid: 1", "whose values are all 0"),
        (as_npy(np.where(STACK, np.nan, 0)), "solid: 0", "scan holds nan"),
        (as_npy(STACK[:0]), "solid: 1", "scan has the shape (0, 19, 70)"),
        (as_npy(STACK[None]), "solid: 1", "give a stack, of the shape (nz, ny, nx)"),
        (as_npy(SLICE), "solid: 1", "is a single image, and the scene has three dimensions; give a stack, or use `ext"),
        (BYTES, ABOVE, "if it is raw, give its `shape` and `dtype`"),
        (BYTES, RAW, "a raw file needs both `shape` and `dtype`"),
        (BYTES, f"{RAW}, dtype: uint16", "scan has 6650 bytes, and a shape of (5, 19, 70) with 2 for each voxel needs"),
        (BYTES, f"{ABOVE}, shape: [4, 19, 70], dtype: uint8", "needs 5320; correct `shape` or `dtype`, or remove its"),
        (with_a_smaller_page, ABOVE, "page 2 of scan differs from the first"),
        (with_channels, ABOVE, "scan is a hyperstack"),
        (with_tifffile("f2"), ABOVE, "1 number of 16 bits for each pixel, of a kind that is not read"),
    ],
)
def test_a_bad_image_is_refused_with_its_cause(carom, write, keys, expected):
    write(carom.folder / "scan")
    assert expected in refusal(carom, keys)


def test_a_stack_is_refused_in_two_dimensions(carom):
    GREY(carom.folder / "scan")
    assert "scan has the shape (5, 19, 70); give a single image" in refusal(carom, ABOVE, SLICE.shape)


@pytest.mark.parametrize(
    ("wall", "write"),
    [
        (voxels(ABOVE), lambda path, shift: tifffile.imwrite(path, levels(np.roll(SLICE, shift), "u1"))),
        (voxels(ABOVE, "{file: scan}"), lambda path, shift: as_npy(levels(np.roll(SLICE, shift), "u1"))(path)),
        ("extrude: {file: scan}", lambda path, shift: path.write_text(f"1 1\n9 1\n{shift} 9\n")),
    ],
)
def test_a_run_resumes_only_with_the_file_that_it_read(carom, wall, write):
    write(carom.folder / "scan", 0)
    resume = ["run", carom.scene(**fluid(SLICE.shape[::-1], wall, steps=4)), "-o", "out", "--resume"]
    carom(*resume)
    carom(*resume, "--set", "run.0.steps=8")
    write(carom.folder / "scan", 1)
    assert "scan has changed since the run read it" in carom(*resume, "--set", "run.0.steps=12", status=2).stderr
