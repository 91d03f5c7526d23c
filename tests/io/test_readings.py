"""The image is 48×32 with a 24×16 object. The right scores are those of the same data in clean 0/255 PNG files,
or are worked out by hand."""

import re

import numpy as np
import pytest
import tifffile
from PIL import Image
from samples import save_hdf5_mat
from scipy import ndimage
from scipy.io import savemat
from support import blob, noisy, salmark_command, salmark_json, save

import salmark
from salmark import SalmarkError
from salmark.io.images import decode, image_shape
from salmark.io.photos import read_photo

MASK = np.zeros((32, 48), bool)
MASK[8:24, 12:36] = True
WHITE, RIM = MASK * np.uint8(255), ndimage.binary_dilation(MASK, iterations=2) & ~MASK
IDS = np.uint8(MASK * (1 + (np.arange(48) >= 24)))
SOFT = noisy(np.random.default_rng(0), MASK)
VOC = np.array([(0, 0, 0), (128, 0, 0), (0, 128, 0), *[(224, 224, 192)] * 253], np.uint8)
MEASURES = "default,binary_iou"


def write(path, pixels):
    """Booleans and 8 bits as PNG, other arrays as .npy, and a function's file as it likes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if callable(pixels):
        return pixels(path)
    return save(path.with_suffix(".png" if pixels.dtype in (bool, np.uint8) else ".npy"), pixels)


def paletted(indices):
    def write_file(path):
        image = Image.fromarray(np.uint8(indices))
        image.putpalette(VOC.tobytes())
        image.save(path.with_suffix(".png"))

    return write_file


@pytest.fixture
def run(tmp_path):
    folders = (tmp_path / str(place) for place in range(999))

    def evaluate(maps, masks, **options):
        folder = evaluate.folder = next(folders)
        for index, (saliency, mask) in enumerate(zip(maps, masks, strict=True)):
            write(folder / "ours" / f"i{index}", saliency)
            write(folder / "gt" / f"i{index}", mask)
        return salmark.evaluate(folder / "ours", masks=folder / "gt", **{"measures": MEASURES, **options})

    return evaluate


def values(results):
    return pytest.approx(dict(results.summary()["measure", "value"].rows()), abs=1e-6)


def assert_same(results, expected):
    assert dict(results.summary()["measure", "value"].rows()) == values(expected)


@pytest.mark.parametrize("protocol", ["standard", "pysodmetrics", "basnet", "achanta"])
@pytest.mark.parametrize("kind", [np.uint8, np.int64, float, "logical", "double"])
def test_maps_of_0_and_1(run, protocol, kind):
    def stored(mask):
        if isinstance(kind, str):
            return lambda path: savemat(path.with_suffix(".mat"), {"map": mask if kind == "logical" else 1.0 * mask})
        return mask.astype(kind)

    masks, options = [WHITE, WHITE * 0], {"protocol": protocol, "measures": f"{MEASURES},false_alarm"}
    found = run([stored(MASK)] * 2, masks, **options)
    assert_same(found, run([WHITE] * 2, masks, **options))
    assert protocol == "achanta" or found.value("false_alarm") == 0.25


@pytest.mark.parametrize(
    "labels", [IDS, paletted(IDS), IDS * 1.0, IDS.astype(np.int32), VOC[IDS], IDS + RIM * np.uint8(255)]
)
def test_a_label_map_equal_to_its_truth_is_perfect(run, labels):
    found = run([labels, MASK.astype(np.uint8)], [labels, MASK.astype(np.uint8)])
    assert (found.value("binary_iou"), found.value("mae")) == (1, 0)
    assert [row["kind"] for row in found.readings] == ["labels", "labels"]


def test_nested_labels_or_a_faint_grey_is_asked(run):
    nested = np.uint8(MASK) + ndimage.binary_erosion(MASK, iterations=4)
    with pytest.raises(SalmarkError, match='map_kind="ours=grey" or map_kind="ours=labels"'):
        run([nested], [WHITE])
    assert run([nested], [WHITE], map_kind="ours=labels").value("binary_iou") == 1
    assert run([nested], [WHITE], map_kind={"ours": "grey"}).value("binary_iou") == 16 * 8 / (24 * 16)


def test_a_nearly_black_map_among_grey_ones_stays_grey(run):
    found = run([SOFT, SOFT, np.uint8(MASK)], [WHITE, WHITE, WHITE * 0])
    assert found.value("false_alarm") == 0
    assert "1 map nearly black" in found.readings[1]["text"]


def test_logits_pass_through_a_sigmoid(run):
    logits = np.where(MASK, 2.0, np.where(RIM, -2.0, -8.0))
    maps, masks = [logits, logits, logits - 9], [WHITE, WHITE, WHITE * 0]
    assert_same(run(maps, masks), run([1 / (1 + np.exp(-item)) for item in maps], masks))
    assert salmark.score(logits, mask=MASK, measures="binary_iou") == {"binary_iou": 1}


def test_overshoot_and_floats_to_255_are_grey(run):
    masks = [WHITE, WHITE * 0, WHITE, WHITE]
    clean = [SOFT, SOFT // 200, SOFT, SOFT]
    assert_same(run([np.float32(item) for item in clean], masks), run(clean, masks))
    assert_same(run([np.uint16(item) for item in clean], masks), run(clean, masks))
    assert run([MASK * 1.1 - 0.05] * 2, masks[:2]).value("false_alarm") == 0.25


@pytest.mark.parametrize(
    ("saliency", "cause"), [(SOFT / 127.5 - 1, "negative values"), (SOFT / 50 - 9, "negative throughout")]
)
def test_an_open_scale_is_asked(run, saliency, cause):
    with pytest.raises(SalmarkError, match=f"{cause}.*ours=grey.*ours=logits"):
        run([saliency], [WHITE])
    assert_same(run([saliency], [WHITE], map_kind="grey"), run([SOFT], [WHITE]))


def test_a_stated_kind_that_the_files_contradict_is_refused(run):
    with pytest.raises(SalmarkError, match="cannot be read as logits"):
        run([SOFT], [WHITE], map_kind="logits")
    with pytest.raises(SalmarkError, match="Did you mean 'ours'"):
        run([SOFT], [WHITE], map_kind="our=grey")


def test_a_log_density_is_exponentiated(rng):
    density = SOFT * (SOFT > 30) / SOFT[SOFT > 30].sum()
    truth = {"fixations": np.argwhere(MASK & (SOFT > 30))[::9, ::-1], "measures": "nss,auc"}
    with np.errstate(divide="ignore"):
        assert salmark.score(np.log(density), **truth) == pytest.approx(salmark.score(density, **truth))
    with pytest.raises(SalmarkError, match='map_kind="log-density"'):
        salmark.score(np.log(density + 0.01), **truth)


def test_one_clear_pixel_does_not_make_alpha_the_map(run):
    alpha = np.full_like(SOFT, 255)
    alpha[0, 0] = 0
    clear = [np.dstack([item] * 3 + [alpha]) for item in (SOFT, WHITE, WHITE * 0)]
    assert_same(run([clear[0], clear[2]], clear[1:]), run([SOFT, WHITE * 0], [WHITE, WHITE * 0]))


def test_cut_outs_are_decided_together(run, rng):
    photo, opaque = rng.integers(0, 256, (32, 48, 3), np.uint8), np.full_like(SOFT, 255)
    scan = np.dstack([photo[..., 0]] * 3 + [SOFT])
    found = run([np.dstack([photo, SOFT]), np.dstack([photo, opaque]), scan], [WHITE] * 3)
    assert_same(found, run([SOFT, opaque, SOFT], [WHITE] * 3))
    with pytest.raises(SalmarkError, match=r"ours=grey.*ours=alpha"):
        run([scan], [WHITE])
    assert_same(run([scan], [WHITE], map_kind="alpha"), run([SOFT], [WHITE]))
    assert_same(run([scan], [WHITE], map_kind="grey"), run([photo[..., 0]], [WHITE]))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tagged_map_or_mask_is_turned_as_pillow_turns_it(tmp_path, orientation):
    from PIL import ImageOps

    tags = Image.Exif()
    tags[0x0112] = orientation
    path = save(tmp_path / "a.png", SOFT, exif=tags)
    upright = np.array(ImageOps.exif_transpose(Image.open(path)))
    tifffile.imwrite(tmp_path / "a.tif", SOFT, extratags=[(0x0112, "H", 1, orientation)])
    for path in (tmp_path / "a.png", tmp_path / "a.tif"):
        assert np.array_equal(decode(path).pixels, upright)
        assert np.array_equal(read_photo(path)[..., 0], upright)
        assert image_shape(path) == upright.shape


@pytest.mark.parametrize("place", [0, 5, 11])
def test_a_rim_of_255_is_void_wherever_it_comes(run, place):
    masks = [np.uint8(MASK) + RIM * np.uint8(255 * (index == place)) for index in range(12)]
    found = run([(MASK | RIM) * np.uint8(255)] * 12, masks)
    assert found.per_image()["binary_iou"].to_list() == [
        1 if index == place else 384 / (384 + RIM.sum()) for index in range(12)
    ]
    assert "255 is void, in 1 mask" in found.readings[0]["text"]


@pytest.mark.parametrize("saliency", [SOFT, SOFT / 255, SOFT // 2 + 9, np.full_like(SOFT, 200)])
@pytest.mark.parametrize("protocol", ["standard", "achanta"])
def test_void_is_left_out_of_counts_and_is_right_background_to_structure(run, saliency, protocol):
    void = np.zeros_like(MASK)
    void[:, :7] = True
    counted = "mae,rmse,auc,area_bias,max_f,mean_e,adaptive_f,binary_accuracy,mean_fpr"
    loud = np.where(void, saliency.max(), saliency)
    found = run([loud], [paletted(IDS + void * 255)], measures=f"{counted},s_measure", protocol=protocol)
    expected = salmark.score(saliency[:, 7:], mask=MASK[:, 7:], measures=counted, protocol=protocol)
    black = saliency[:, 7:].min() * (protocol == "standard" and saliency.min() < saliency.max())
    scaling = "none" if saliency.min() == saliency.max() else None
    expected |= salmark.score(
        np.where(void, black, saliency), mask=MASK, measures="s_measure", protocol=protocol, scaling=scaling
    )
    assert values(found) == expected


@pytest.mark.parametrize(
    ("masks", "option", "remedy", "right"),
    [
        ([np.uint8(2 - MASK)] * 2, "object_labels", 1, MASK),
        ([paletted(2 - MASK)] * 2, "object_labels", "1", MASK),
        ([IDS, WHITE], "object_labels", "all", MASK),
        ([paletted(WHITE)] * 2, "object_labels", 255, MASK),
        ([np.where(RIM, -100, MASK)] * 2, "void", -100, MASK | RIM),
        ([IDS + RIM * np.uint8(255), IDS * 0 + RIM * np.uint8(255)], "void", "255", None),
        ([np.uint8(ndimage.gaussian_filter(100.0 * MASK, 1.5))] * 2, "mask_threshold", "half-max", None),
    ],
)
def test_doubtful_masks_name_the_option_that_settles_them(run, masks, option, remedy, right):
    maps = [(MASK if right is None else right) * np.uint8(255)] * 2
    with pytest.raises(SalmarkError, match=f"{option}="):
        run(maps, masks)
    assert run(maps, masks, **{option: remedy}).value("binary_iou") >= (0.95 if right is None else 1)


def test_labels_among_soft_masks_are_not_advised_to_take_every_grey(run):
    with pytest.raises(SalmarkError, match="Save them in one way") as raised:
        run([WHITE] * 2, [IDS, WHITE + RIM * np.uint8(90)])
    assert "object_labels" not in str(raised.value)


def test_stated_labels_choose_the_object(run):
    assert run([(IDS == 2) * np.uint8(255)], [IDS], object_labels=[2]).value("mae") == 0
    with pytest.raises(SalmarkError, match=r"No mask .* has an object"):
        run([WHITE] * 3, [IDS] * 3, object_labels="7-9")


def test_float_labels(run):
    assert run([WHITE] * 2, [1.0 * MASK, 1.0 * IDS]).value("mae") == 0


def test_grey_masks_and_mattes_are_cut_and_say_so(run):
    graded = np.uint8(MASK * 170 + RIM * 85)
    found = run([WHITE] * 2, [graded, WHITE])
    assert found.value("mae") == 0
    assert f"grey pixels in 1 mask, up to {np.ceil(100 * (graded > 0).mean()):.0f}%" in found.readings[0]["text"]
    matte = np.uint8(
        np.clip(ndimage.gaussian_filter(1.0 * blob(np.random.default_rng(1), (160, 200)), 4) * 257, 0, 255)
    )
    found = run([matte > 128], [matte])
    assert (found.value("mae"), "--mattes" in found.readings[0]["text"]) == (0, True)


def test_readings_reach_every_output_and_the_saved_run(run, tmp_path):
    found = run([IDS] * 2, [IDS + RIM * np.uint8(255)] * 2)
    found.save(tmp_path / "out", report=False)
    assert salmark.load(tmp_path / "out").readings == found.readings
    assert [list(row) for row in found.readings] == [["dataset", "source", "kind", "text"]] * 2
    for output_format in ("plain", "html", "markdown", "latex", "csv", "json"):
        assert "255 is void" in found._document.as_text(output_format)


def test_the_shell_s_own_hint_works(run):
    with pytest.raises(SalmarkError):
        run([SOFT / 127.5 - 1], [WHITE])
    arguments = ["evaluate", run.folder / "ours", "--masks", run.folder / "gt"]
    hint = re.search(r"--map-kind \S+", salmark_command(*arguments, status=2).stderr)[0]
    assert salmark_json(*arguments, *hint.split())["readings"][1]["kind"] == "grey"


def test_a_meter_s_later_batch_may_not_contradict_its_reading():
    meter = salmark.Meter()
    meter.update(np.uint8(MASK), MASK)
    with pytest.raises(SalmarkError, match=r"earlier batches.*map_kind="):
        meter.update([SOFT] * 3, [MASK] * 3)
    assert len(meter) == 1
    for other in (salmark.Meter(model="other"), salmark.Meter(dataset="other")):
        with pytest.raises(SalmarkError, match="different names"):
            meter.merge(other)


TIFFS = {
    "float64": (SOFT / 255, {}),
    "float16": (np.float16(SOFT), {}),
    "int64": (np.int64(SOFT), {}),
    "uint32": (np.uint32(SOFT), {}),
    "int8": (np.int8(SOFT // 2), {}),
    "16-bit RGB": (np.dstack([SOFT * np.uint16(257)] * 3), {"photometric": "rgb"}),
    "LZW": (SOFT, {"compression": "lzw"}),
    "compressed big-endian": (np.float32(SOFT), {"byteorder": ">", "compression": "zlib", "predictor": True}),
}


@pytest.mark.lowest
def test_tiff_gives_its_values(tmp_path):
    for name, (pixels, options) in TIFFS.items():
        tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
        assert np.array_equal(decode(tmp_path / "a.tif").pixels, pixels), name
    colours = np.stack([SOFT, WHITE, IDS])
    tifffile.imwrite(tmp_path / "a.tif", colours, photometric="rgb", planarconfig="separate")
    assert np.array_equal(decode(tmp_path / "a.tif").pixels, np.moveaxis(colours, 0, -1))
    tifffile.imwrite(tmp_path / "a.tif", ~SOFT, photometric="miniswhite")
    assert np.array_equal(decode(tmp_path / "a.tif").pixels, SOFT)
    tifffile.imwrite(tmp_path / "a.tif", np.stack([SOFT] * 5), photometric="minisblack")
    with pytest.raises(SalmarkError, match="several frames"):
        decode(tmp_path / "a.tif")


@pytest.mark.parametrize("values", [SOFT / 255, SOFT, np.uint8(MASK)])
def test_a_matlab_7_3_map_is_stored_transposed(run, values):
    found = run([lambda path: save_hdf5_mat(path.with_suffix(".mat"), data=values.T)], [WHITE])
    assert_same(found, run([values], [WHITE]))


def test_deep_grey_with_alpha_and_a_single_row_of_colour(tmp_path, rng):
    import imagecodecs

    deep = np.dstack([rng.integers(0, 65536, (5, 7), np.uint16), np.full((5, 7), 65535, np.uint16)])
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(deep))
    assert np.array_equal(decode(tmp_path / "a.png").pixels, deep)
    row = rng.integers(0, 256, (1, 9, 3), np.uint8)
    assert np.array_equal(read_photo(save(tmp_path / "b.png", row)), row)
    grey = save(tmp_path / "c.png", np.dstack([row[..., 0]] * 3))
    assert salmark.evaluate(grey, masks=save(tmp_path / "m" / "c.png", row[..., 0] > 99)).value("auc") == 1


def encodings(plane):
    """Of an 8-bit plane. A plane of 0 and 255 has more."""
    opaque = np.full_like(plane, 255)
    forms = [
        *(plane, plane * np.uint16(257), plane / 255, plane * 1.0, plane.astype(np.int64), np.dstack([plane] * 3)),
        *(np.dstack([plane] * 3 + [opaque]), np.dstack([opaque, opaque * 0, opaque, plane])),
    ]
    lit = plane > 0
    return forms + [lit, np.uint8(lit), np.int32(lit), np.uint8(lit * 7), np.uint8(lit[..., None] * VOC[1])] * bool(
        np.isin(plane, (0, 255)).all()
    )


@pytest.mark.parametrize("seed", range(12))
def test_any_mix_of_encodings_gives_the_same_scores_or_names_an_option(tmp_path, seed):
    rng = np.random.default_rng(seed)
    masks = [blob(rng) for _ in range(6)]
    maps = [noisy(rng, mask) if seed % 2 else blob(rng) * np.uint8(255) for mask in masks]
    expected = [
        salmark.score(saliency, mask=mask, measures="mae,s_measure") for saliency, mask in zip(maps, masks, strict=True)
    ]
    mixed = [
        [(forms := encodings(plane))[rng.integers(len(forms))] for plane in planes]
        for planes in (maps, np.uint8(masks) * 255)
    ]
    order = rng.permutation(6)
    for folder, planes in zip(("ours", "gt"), mixed, strict=True):
        for name, pixels in zip(order, planes, strict=True):
            is_plain = pixels.dtype == np.uint8 and rng.random() < 0.5
            path = tmp_path / folder / f"{name}.{'png' if is_plain else rng.choice(['npy', 'tif'])}"
            path.parent.mkdir(exist_ok=True)
            if path.suffix == ".tif":
                tifffile.imwrite(path, pixels, photometric="rgb" if pixels.ndim == 3 else "minisblack")
            else:
                save(path, pixels)

    def from_files(**options):
        found = salmark.evaluate(tmp_path / "ours", masks=tmp_path / "gt", workers=1 + (seed == 0), **options)
        return found.per_image()[order.tolist()]["mae", "s_measure"].to_dicts()

    def from_meter(**options):
        meter = salmark.Meter(**options)
        meter.update(*mixed)
        return meter.compute().per_image()["mae", "s_measure"].to_dicts()

    def one_by_one(**options):
        return [salmark.score(saliency, mask=mask, **options) for saliency, mask in zip(*mixed, strict=True)]

    for way in (from_files, from_meter, one_by_one):
        try:
            found = way(measures="mae,s_measure")
        except SalmarkError as error:
            found = way(measures="mae,s_measure", **dict(re.findall(r'(object_labels)="(\w+)"', str(error))))
        assert found == [pytest.approx(item, abs=1e-9) for item in expected]
