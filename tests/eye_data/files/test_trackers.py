"""Screen to image by hand: x = (X − left) · W / w."""

import csv
import pickle

import pytest

from salmark.errors import SalmarkError
from salmark.eye_data.files import FixationOptions, read_fixations

pytestmark = pytest.mark.usefixtures("either_length")


def tabs(*rows):
    return "".join(row.replace("|", "\t") + "\n" for row in rows)


EYELINK = tabs("RECORDING_SESSION_LABEL|CURRENT_FIX_X|CURRENT_FIX_Y|image", "s1|960.0|540.0|a.png", "s1|600|270|a.png")


@pytest.mark.parametrize(
    ("options", "second"),
    [
        ({"screen": (1920, 1080)}, (40, 30)),
        ({"screen": (1920, 1080), "placement": "fit"}, (200, 150)),
        ({"screen": (1920, 1080), "placement": "stretch"}, (250, 150)),
        ({"placement": (560, 140, 800, 800)}, (40, 97.5)),
    ],
)
def test_screen_coordinates_are_mapped_to_the_image(write, read, options, second):
    assert read(write(EYELINK), **options) == ({"a": [(400, 300), second]}, "")


def test_screen_coordinates_without_a_screen_are_pointed_out(write, read):
    assert "--screen WxH" in read(write(EYELINK), (1920, 1080))[1]
    with pytest.raises(SalmarkError, match=r"2 of the 2.*400×300.*600 to 960.*--screen"):
        read(write(EYELINK), (400, 300))


def test_points_outside_are_dropped_and_never_wrapped(write, read):
    rows = "a,-30,5\na,800,5\na,-0.5,5\na,0,0\na,799.9,599.9\na,1,1\na,2,2\nb,5,600\n"
    points, notes = read(write("image,x,y\n" + rows))
    assert points == {"a": [(0, 0), (799.9, 599.9), (1, 1), (2, 2)], "b": []}
    assert "Dropped 4 fixations of 8" in notes


@pytest.mark.parametrize("options", [{}, {"screen": (800, 600)}])
def test_fractions_are_refused_with_a_remedy_that_works(write, read, options):
    path = write("image,x,y\na,0.5,0.25\na,0.125,0.75\n")
    with pytest.raises(SalmarkError, match=r"0\.\.1.*--screen 1x1 --placement stretch"):
        read(path, **options)
    assert read(path, screen=(1, 1), placement="stretch")[0] == {"a": [(400, 150), (100, 450)]}


def test_coordinates_from_a_smaller_frame_are_pointed_out(write, read):
    assert "top left quarter" in read(write("image,x,y\n" + "a,100,100\n" * 200))[1]


def test_only_the_images_asked_for_are_placed(write):
    recording = read_fixations(write("image,x,y\na,1,2\nb,900,900\n"))
    assert recording.shapes == {}
    placed = pickle.loads(pickle.dumps(recording.place({"a": (3, 4)})))
    assert (list(placed.fixations), placed.fixations["a"].shape, placed.notes) == (["a"], (3, 4), [])


@pytest.mark.parametrize(
    "options",
    [
        {"columns": {"z": "a"}},
        {"screen": (0, 5)},
        {"placement": "middle"},
        {"placement": (0, 0, 0, 1)},
    ],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(SalmarkError, match="--"):
        FixationOptions(**options)


def test_pro_lab_gives_one_fixation_for_each_index_in_the_media_frame(write, read):
    media = "a.jpg|560|240|400|300|800|600"
    path = write(
        tabs(
            "Participant name|Recording name|Eye movement type|Eye movement type index|Fixation point X|"
            "Fixation point Y|Presented Media name|Presented Media position X (DACSpx)|"
            "Presented Media position Y (DACSpx)|Presented Media width|Presented Media height|"
            "Original Media width|Original Media height",
            "P1|R1|Fixation|1|5|5|||||||",
            f"P1|R1|Fixation|2|||{media}",
            *[f"P1|R1|Fixation|2|660|290|{media}"] * 3,
            f"P1|R1|Saccade|3|||{media}",
            *[f"P1|R1|Fixation|3|760|390|{media}"] * 2,
            f"P2|R2|Fixation|2|660|290|{media}",
        )
    )
    points, notes = read(path, (1, 1))
    assert points == {"a": [(200, 100), (400, 300), (200, 100)]}
    assert "4 fixations in 9 rows" in notes
    assert read(path, drop_first=True)[0] == {"a": [(400, 300)]}
    points_with_screen, notes = read(path, screen=(1920, 1080))
    assert points_with_screen == points
    assert "not applied" in notes


@pytest.mark.parametrize(
    "rows",
    [
        ("Presented Stimulus name|Fixation point X (MCSnorm)|Fixation point Y (MCSnorm)", "a|0,25|0,5"),
        (
            "MediaName|FixationIndex|FixationPointX (MCSpx)|FixationPointY (MCSpx)|MediaWidth|MediaHeight",
            "a.png|7|100|150|400|300",
        ),
    ],
)
def test_tobii_media_coordinates(write, read, rows):
    assert read(write(tabs(*rows, rows[1])))[0] == {"a": [(200, 300)]}


def real_rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_real_eyelink_report_matches_a_plain_reading(data, read):
    path = data / "formats/fixations/eyelink-fixation-report.xls"
    expected = {}
    for row in real_rows(path):
        x, y = float(row["CURRENT_FIX_X"]) - 112, float(row["CURRENT_FIX_Y"]) - 84
        expected.setdefault(row["Target"], []).extend([(x, y)] if 0 <= x < 800 and 0 <= y < 600 else [])
    assert read(path, columns={"image": "Target"}, screen=(1024, 768))[0] == expected
    with pytest.raises(SalmarkError, match=r"Target.*--columns image=NAME"):
        read(path)


def test_real_tobii_samples_match_a_plain_reading(data, read):
    path = data / "formats/fixations/tobii-studio-samples.tsv"
    by_index = {
        row["FixationIndex"]: (int(row["MappedFixationPointX"]), int(row["MappedFixationPointY"]))
        for row in real_rows(path)
        if row["StimuliName"] == "SMI Label.bmp" and row["FixationIndex"]
    }
    expected = [(x, y) for x, y in by_index.values() if 0 <= x < 351 and 0 <= y < 287]
    assert read(path, (351, 287))[0] == {"SMI Label": expected}


def test_real_tobii_fixation_list_below_its_preamble(data, read):
    points, _ = read(data / "formats/fixations/tobii-studio-fixations.tsv", (1280, 1024))
    kept = points["tobii-studio-fixations"]
    assert (kept[0], kept[-1]) == ((550, 453), (100, 71))
