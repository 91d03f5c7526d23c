"""Generated files follow each data set's published layout; real ones are checked against plain readings."""

import json

import h5py
import numpy as np
import pytest
from PIL import Image
from scipy.io import loadmat, savemat
from scipy.ndimage import gaussian_filter
from scipy.sparse import csc_matrix

from salmark.errors import SalmarkError
from salmark.eye_data.files import read_fixations

SALICON = {
    "images": [
        {"id": 7, "file_name": "a.jpg", "width": 64, "height": 48},
        {"id": 8, "file_name": "b.jpg", "width": 64, "height": 48},
    ],
    "annotations": [{"image_id": 7, "fixations": [[10, 20]]}, {"image_id": 7, "fixations": []}],
}


def cell(*values):
    array = np.empty((len(values), 1), object)
    array[:, 0] = values
    return array


def save_salicon(path, **options):
    gaze = np.zeros((2, 1), [("location", "O"), ("fixations", "O")])
    gaze[0, 0] = np.array([[1, 1], [64, 48]], np.uint8), np.array([[20, 10]])
    gaze[1, 0] = np.zeros((0, 0)), np.zeros((0, 0))
    savemat(path, {"image": "a", "resolution": [48, 64], "gaze": gaze}, **options)
    return path


def save_osie(path, **options):
    subjects = cell({"fix_x": [1.2, 10.5], "fix_y": [1.4, 20.6]}, {"fix_x": 7.0, "fix_y": 8.0})
    savemat(path, {"fixations": cell({"img": "1001.jpg", "subjects": subjects})}, **options)
    return path


def scattered(rng, shape=(96, 128), count=30):
    lit = np.zeros(shape, bool)
    lit.flat[rng.choice(lit.size, count, replace=False)] = True
    return lit, [(x, y) for y, x in np.argwhere(lit).tolist()]


@pytest.mark.lowest
def test_salicon_json_is_row_first_and_mat_is_x_first(write, read, tmp_path):
    paths = [write(json.dumps(SALICON).encode("utf-8-sig"), "train.json"), save_salicon(tmp_path / "a.mat")]
    for path in paths:
        assert read(path)[0]["a"] == [(19, 9)]
        assert (read_fixations(path).shapes["a"], read_fixations(path).sigma) == ((48, 64), 19)
    assert read(paths[0])[0]["b"] == []
    assert read(paths[1], columns={"x": "location"})[0] == {"a": [(0, 0), (63, 47)]}
    assert read(paths[0], one_based=True)[0]["a"] == [(19, 9)]


def test_a_stated_size_scales_only_to_its_own_proportions(write):
    recording = read_fixations(write(json.dumps(SALICON), "train.json"))
    kept = recording.place({"a": (96, 128)}).fixations["a"]
    assert (kept.x.tolist(), kept.y.tolist()) == ([39], [19])
    with pytest.raises(SalmarkError, match="64×48"):
        recording.place({"a": (64, 48)})


def test_osie_rounds_to_the_pixel_and_keeps_a_lone_fixation(read, tmp_path):
    points, _ = read(save_osie(tmp_path / "眼动.mat"))
    assert np.floor(points["1001"]).tolist() == [[0, 0], [10, 20], [6, 7]]
    assert read(tmp_path, drop_first=True)[0] == {"1001": [(10, 20.1)]}


def test_coco_keeps_the_task_only_where_a_photo_has_several(write, read):
    def scanpath(task, name):
        return {"name": name, "task": task, "subject": 2, "X": [840.5, 1, np.nan], "Y": [525, 2, 3]}

    path = write(json.dumps([scanpath("cup", "01.jpg"), scanpath("stop sign", "01.jpg")]), "coco.json")
    assert read(path, (1680, 1050), drop_first=True)[0] == {"cup/01": [(1, 2)], "stop sign/01": [(1, 2)]}
    path = write(json.dumps([scanpath("cup", "01.jpg"), scanpath("tv", "02.jpg")]), "coco.json")
    assert (read_fixations(path).images, read_fixations(path).sigma) == (["01", "02"], None)


@pytest.mark.parametrize(
    ("variable", "shape", "sigma"),
    [
        ("fixLocs", (108, 192), 40),
        ("fixations", (675, 1024), 24),
        ("I", (360, 640), 12.74),
        ("I", (50, 60), None),
    ],
)
def test_matrices_of_points(read, tmp_path, rng, variable, shape, sigma):
    lit, points = scattered(rng, shape)
    for category, matrix in (("Action", lit), ("Art", csc_matrix(lit))):
        (tmp_path / category).mkdir()
        savemat(tmp_path / category / "001.mat", {variable: matrix})
    assert read(tmp_path)[0] == {"Action/001": points, "Art/001": points}
    assert read_fixations(tmp_path).sigma == sigma


@pytest.mark.lowest
def test_matlab_7_3_matrix(read, tmp_path, rng):
    lit, points = scattered(rng)
    with h5py.File(tmp_path / "a.mat", "w", userblock_size=512) as file:
        file.create_dataset("fixLocs", data=lit.T.astype(np.uint8)).attrs["MATLAB_class"] = np.bytes_("uint8")
    with open(tmp_path / "a.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert read(tmp_path)[0] == {"a": points}


@pytest.mark.parametrize("count", [1, 30, 300])
def test_point_images_in_every_form(read, tmp_path, rng, count):
    lit, points = scattered(rng, count=count)
    white = Image.fromarray(lit).convert("L")
    Image.fromarray(lit).save(tmp_path / "one bit.png")
    Image.fromarray(lit.astype(np.uint8)).save(tmp_path / "ones.png")
    Image.fromarray((lit * rng.choice([85, 170, 255], lit.shape)).astype(np.uint8)).save(tmp_path / "counts.png")
    white.convert("RGB").save(tmp_path / "colour.bmp")
    white.save(tmp_path / "lossy.jpg", quality=75)
    Image.open(tmp_path / "lossy.jpg").save(tmp_path / "once lossy.png")
    np.save(tmp_path / "floats.npy", lit.astype(float))
    assert list(read(tmp_path)[0].values()) == [points] * 7
    with pytest.raises(SalmarkError, match="--drop-first"):
        read(tmp_path, drop_first=True)


def test_clips_and_frames_without_fixations(read, tmp_path, rng):
    lit, points = scattered(rng)
    for clip, frame in (("0601", lit), ("0602", lit & False)):
        (tmp_path / clip / "fixation").mkdir(parents=True)
        Image.fromarray(frame).save(tmp_path / clip / "fixation/0001.png")
    assert read(tmp_path / "{clip}/fixation")[0] == {"0601/0001": points, "0602/0001": []}
    assert read_fixations(tmp_path / "{clip}/fixation").clips == {"0601/0001": "0601", "0602/0001": "0602"}


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.npy"])
@pytest.mark.parametrize(("sigma", "peak"), [(1, 255), (3, 255), (20, 255), (5, 60), (5, 4)])
def test_densities_are_not_points(read, tmp_path, rng, name, sigma, peak):
    density = gaussian_filter(scattered(rng, count=5)[0].astype(float), sigma)
    if name == "a.npy":
        np.save(tmp_path / name, density)
    else:
        Image.fromarray(np.rint(density * peak / density.max()).astype(np.uint8)).save(tmp_path / name)
    with pytest.raises(SalmarkError, match="--densities"):
        read(tmp_path)


def test_unknown_and_damaged_files_are_all_named(write, read, tmp_path):
    savemat(tmp_path / "list.mat", {"s": np.arange(30).reshape(10, 3)})
    write(b"", "empty.png")
    write(b"MATLAB 5.0", "short.mat")
    with pytest.raises(SalmarkError, match=r"(?s)list\.mat holds s.*empty\.png.*short\.mat"):
        read(tmp_path)
    with pytest.raises(SalmarkError, match="does not exist"):
        read(tmp_path / "absent.csv")


def test_mutated_files_raise_only_our_errors(write, read, tmp_path, rng):
    samples = [
        write(json.dumps(SALICON), "a.json"),
        write(json.dumps([{"name": "a", "subject": 1, "X": [1.5, 20], "Y": [30, 4]}]), "b.json"),
        write("image,observer,x,y\na,1,10.5,20\nb,2,30,40\n"),
        save_osie(tmp_path / "osie.mat"),
        save_salicon(tmp_path / "salicon.mat", do_compression=True),
        tmp_path / "sparse.mat",
    ]
    savemat(samples[-1], {"I": csc_matrix(scattered(rng, (6, 7), 1)[0])})
    for path in samples:
        content, refused = np.frombuffer(path.read_bytes(), np.uint8), 0
        for _ in range(150):
            mutated = content[: rng.choice([len(content), rng.integers(1, len(content))], p=[0.8, 0.2])].copy()
            mutated[rng.integers(len(mutated), size=2)] = rng.integers(256, size=2)
            path.write_bytes(mutated.tobytes())
            try:
                read(path)
            except SalmarkError:
                refused += 1
        assert refused > 0


def test_real_osie_mat_and_csv_give_the_same_pixels(data):
    from_mat, from_csv = (read_fixations(data / "osie" / name) for name in ("fixations.mat", "fixations.csv"))
    assert (len(from_mat.images), from_mat.sigma, from_csv.sigma) == (700, 24, None)
    expected = from_csv.place(dict.fromkeys(from_csv.images, (600, 800))).fixations
    found = from_mat.place(dict.fromkeys(from_mat.images, (600, 800))).fixations
    assert [sum(len(kept.x) for kept in each.values()) for each in (expected, found)] == [5608, 98321]
    for image, kept in expected.items():
        assert np.array_equal(np.floor(kept[:3]), np.floor(found[image][:3]))
        assert np.array_equal(kept.durations, found[image].durations)


def test_real_salicon_json(data, read):
    path = data / "formats/fixations/salicon.json"
    expected = {}
    for viewing in json.loads(path.read_text())["annotations"]:
        name = f"COCO_train2014_{viewing['image_id']:012}"
        expected.setdefault(name, []).extend((column - 1, row - 1) for row, column in viewing["fixations"])
    assert read(path)[0] == expected


def test_real_mit_matrix_and_density(data, read):
    lit = loadmat(data / "mit-i210/FIXATIONLOCS/i210.mat")["fixations"]
    assert read(data / "mit-i210/FIXATIONLOCS")[0] == {"i210": [(x, y) for y, x in np.argwhere(lit).tolist()]}
    for smooth in ("FIXATIONMAPS", "MODELS/Judd_i210.jpg", "MODELS/ittikoch_i210.jpg"):
        with pytest.raises(SalmarkError, match="--densities"):
            read(data / "mit-i210" / smooth)


def test_real_jpeg_points_are_cut_at_half_range(data, read):
    path = data / "formats/fixations/points-as-jpeg.jpeg"
    bright = np.argwhere(np.asarray(Image.open(path)) > 127).tolist()
    assert read(path)[0] == {"points-as-jpeg": [(x, y) for y, x in bright]}
