"""Generated files hold numbers chosen by hand; real ones are checked against plain readings with the csv module."""

import csv
import json
from itertools import groupby

import numpy as np
import pytest

from salmark.errors import SalmarkError
from salmark.eye_data.files import FixationOptions, read_fixations
from salmark.eye_data.files.conditions import Condition

pytestmark = pytest.mark.usefixtures("either_length")


def where(*texts):
    return [Condition.typed(text) for text in texts]


def durations(path, **options):
    return [points.durations.tolist() for points in read_fixations(path, FixationOptions(**options)).points.values()]


def test_pupil_cloud_counts_only_what_is_on_the_surface(write, read):
    path = write(
        "recording id,fixation id,start timestamp [ns],end timestamp [ns],duration [ms],"
        "fixation detected on surface,fixation x [normalized],fixation y [normalized]\n"
        "r1,1,5,6,185,True,0.5,0.25\nr1,2,7,8,90,False,0.1,0.1\nr2,1,5,6,100,TRUE,0.25,0.5\n"
    )
    assert read(path)[0] == {"fixations": [(400, 150), (200, 300)]}
    assert (read_fixations(path).observers, durations(path)) == (["r1", "r2"], [[185, 100]])
    path = write("fixation detected in reference image,fixation x [px],fixation y [px]\nTrue,30,40\nFalse,1,2\n")
    assert read(path)[0] == {"fixations": [(30, 40)]}


@pytest.mark.parametrize("columns", [{}, {"x": "norm_pos_x", "y": "norm_pos_y"}])
def test_pupil_core_counts_from_the_bottom_and_joins_a_fixations_frames(write, read, columns):
    path = write(
        "world_index,fixation_id,duration,dispersion,norm_pos_x,norm_pos_y,on_surf\n"
        "1,7,200,1,0.25,0.25,True\n2,7,200,1,0.75,0.25,True\n3,8,90,1,0.5,0.5,False\n"
    )
    assert read(path, columns=columns)[0] == {"fixations": [(400, 450)]}
    assert read(path, columns=columns, origin="top-left")[0] == {"fixations": [(400, 150)]}


def test_an_export_with_its_own_x_and_y_is_a_plain_table(write, read):
    assert read(write("image,on_surf,norm_pos_x,norm_pos_y,x,y\na,True,0.5,0.25,400,450\n"))[0] == {"a": [(400, 450)]}


GAZEPOINT = (
    "MEDIA_NAME,FPOGX,FPOGY,FPOGD,FPOGID,FPOGV,USER,\n"
    "a.png,0.4,0.4,0.1,1,1,,\na.png,0.5,0.25,0.25,1,1,mark,\na.png,0.9,0.9,0.3,1,0,,\nb.png,0.25,0.5,0.125,2,1,,\n"
)


def test_gazepoint_gives_the_last_valid_row_of_each_fixation(write, read, tmp_path):
    path = write(GAZEPOINT, "User 0_all_gaze.csv")
    assert read(path)[0] == {"a": [(400, 150)], "b": [(200, 300)]}
    assert read(path, screen=(1000, 800))[0] == {"a": [(400, 100)], "b": [(150, 300)]}
    assert durations(path) == [[250], [125]]
    assert read(path, where=where("duration>=200"))[0] == {"a": [(400, 150)], "b": []}
    for name in ("User 0_fixations.csv", "User 1_fixations.csv"):
        write(GAZEPOINT, name)
    assert read_fixations(tmp_path).observers == ["User 0_fixations", "User 1_fixations"]


def test_a_run_of_smi_samples_is_one_fixation_without_its_lost_gaze(write, read):
    rows = ["10,20,Fixation", "0,0,Fixation", "30,40,Fixation", "99,99,Saccade", "50,60,Fixation", "0,0,Blink"]
    lines = [f"{4000 * index},1,{row}\n" for index, row in enumerate(rows)]
    path = write("Time,Trial,L POR X [px],L POR Y [px],L Event Info\n" + "".join(lines))
    assert (read(path)[0], durations(path)) == ({"fixations": [(20, 30), (50, 60)]}, [[12, 4]])
    assert read(path, keep_samples=True)[0] == {"fixations": [(10, 20), (30, 40), (50, 60)]}


@pytest.mark.parametrize("separator", ",\t")
def test_smi_events_count_one_eye(write, read, separator):
    text = (
        "[BeGaze]\nSubject:\tP7\nStimulus:\ta.jpg\n\nTable Header for Fixations:\n"
        "Event Type,Trial,Number,Start,End,Duration,Location X,Location Y,Image\n\n"
        "Saccade L,1,1,0,9,9,1,1,2,2,3,3\nFixation L,1,1,9,99,90000,10,20,-\nFixation R,1,1,9,99,90000,12,22,-\n"
        "UserEvent,2,1,100,# Message: b.jpg\nFixation R,2,1,109,199,80000,30,40,-\n"
    )
    path = write(text.replace(",", separator))
    assert (read(path)[0], durations(path)) == ({"a": [(10, 20)], "b": [(30, 40)]}, [[90], [80]])
    assert read(path, where=where("eye=R"))[0]["a"] == [(12, 22)]
    assert read_fixations(path).observers == ["P7"]


def asc(*trials):
    return "** CONVERTED FROM s.edf\nMSG 1 DISPLAY_COORDS 0 0 1599 1199\n" + "".join(
        f"MSG 2 TRIALID {index}\nSTART 3 LEFT\n{lines}\nEND 9\nMSG 9 !V TRIAL_VAR item pic{index}\n"
        for index, lines in enumerate(trials)
    )


FIXATION = "4\t1.0\t2.0\t300\nEFIX L 4\t8\t200\t 700.0\t 500.0\t900\nEFIX R 4 8 200 710.0 510.0 900"


@pytest.mark.parametrize(
    ("load", "expected"),
    [
        ("FILL ../my images/a.png", (350, 250)),
        ("CENTER a.png 800 600", (300, 200)),
        ("CENTER a.png 800 600 400 300", (200, 100)),
        ("TOP_LEFT a.png 600 450", (100, 50)),
        ("TOP_LEFT a.png 600 450 400 300", (200, 100)),
    ],
)
def test_eyelink_places_its_image_as_imgload_says(write, read, load, expected):
    message = f"MSG 3 -2 !V IMGLOAD {load}"
    for lines in (f"{message}\n{FIXATION}", f"{FIXATION}\n{message}", f"{FIXATION}\n{message}\n{FIXATION}"):
        assert read(write(asc(lines), "s.asc"))[0] == {"a": [expected]}
    assert read(write(asc(lines), "s.asc"), placement="stretch")[0] == {"a": [(350, 250)]}


def test_eyelink_takes_the_trial_variable_that_is_named(write, read, tmp_path):
    for name in ("s1.asc", "s2.asc"):
        path = write(asc(FIXATION, FIXATION), name)
    with pytest.raises(SalmarkError, match=r"item.*--columns image=NAME"):
        read(path)
    assert read(tmp_path, columns={"image": "item"})[0] == {"pic0": [(300, 200)] * 2, "pic1": [(300, 200)] * 2}
    with pytest.raises(SalmarkError, match="no EFIX lines"):
        read(write(asc("4\t1.0\t2.0\t300"), "s.asc"))


@pytest.mark.parametrize("columns", [{}, {"x": "Mapped fixation X [Wall A]", "y": "Mapped fixation Y [Wall A]"}])
def test_tobii_snapshots_are_the_images(write, read, columns):
    names = ("Mapped eye movement type", "Mapped eye movement type index", "Mapped fixation X", "Mapped fixation Y")
    header = ",".join(f"{name} [{snapshot}]" for snapshot in ("Wall A", "b") for name in names)
    rows = ["Fixation,1,10,20,Unclassified,1,,"] * 3 + ["Saccade,1,,,Fixation,1,30,40"] * 2
    lines = "".join(f"P1,scene.mp4,5,5,{row}\n" for row in rows)
    path = write(f"Participant name,Presented Media name,Fixation point X,Fixation point Y,{header}\n{lines}")
    assert read(path, columns=columns)[0] == {"Wall A": [(10, 20)]} | ({} if columns else {"b": [(30, 40)]})


def test_tobii_gives_the_place_of_its_media_in_the_recording(write, read):
    path = write(
        "Presented Media name,Fixation point X,Fixation point Y,Presented Media position X (RCSpx),"
        "Presented Media position Y (RCSpx),Presented Media width,Presented Media height\na,340,50,240,0,800,600\n"
    )
    assert read(path)[0] == {"a": [(100, 50)]}


@pytest.mark.parametrize("drop_first", [False, True])
def test_coco_search_has_its_forced_fixation_dropped_once(write, read, drop_first):
    trial = {"name": "1.jpg", "task": "cup", "X": [840, 1.234, 30], "Y": [525, 20, 40], "T": [9, 200, 50]}
    path = write(json.dumps([trial | {"subject": n, "correct": n} for n in (0, 1)]), "a.json")
    assert read(path, (1680, 1050), drop_first=drop_first)[0] == {"1": [(1.234, 20), (30, 40)] * 2}
    assert durations(path, where=where("correct=1", "duration>=80")) == [[200]]
    with pytest.raises(SalmarkError, match=r"no column 'corect'.*'correct'"):
        read(path, where=where("corect=1"))


@pytest.mark.parametrize(
    ("conditions", "xs"),
    [
        (["group=asd"], [1, 2]),
        (["Group != ASD"], [3, 4]),
        (["group=TD,other"], [3, 4]),
        (["correct=1"], [1, 2, 3]),
        (["duration>=80", "correct=true"], [2, 3]),
        (["observer=b"], [3]),
    ],
)
def test_where(write, conditions, xs):
    path = write(
        "image,subject,x,y,duration,group,correct\na,a,1,5,79,ASD,1\na,a,2,5,80,ASD,1.0\na,b,3,5,99,TD,TRUE\na,c,4,5,,other,0\n"
    )
    assert read_fixations(path, FixationOptions(where=where(*conditions))).points["a"].x.tolist() == xs


def test_a_short_first_fixation_is_still_the_first(write, read):
    path = write("image,observer,x,y,duration\na,1,1,1,20\na,1,2,2,200\n")
    assert read(path, drop_first=True, where=where("duration>=80"))[0] == {"a": [(2, 2)]}
    with pytest.raises(SalmarkError, match=r"no fixations.*Its column has '1'"):
        read(path, where=where("observer=2"))
    with pytest.raises(SalmarkError, match="need the quotes"):
        where("duration")


def timed(rng, times, x=None):
    x = rng.uniform(5, 795, len(times)) if x is None else x
    return "image,time,x,y\n" + "".join(f"a,{time:.4f},{value:.1f},300\n" for time, value in zip(times, x, strict=True))


@pytest.mark.parametrize("step", [0.004, 1, 4, 16.7, 4000])
def test_samples_stop_the_run_in_any_unit_of_time(write, read, rng, step):
    gaze = np.repeat(rng.uniform(5, 795, 6), 25) + rng.normal(0, 1, 150)
    path = write(timed(rng, np.arange(150) * step, gaze))
    with pytest.raises(SalmarkError, match=r"samples.*--keep-samples"):
        read(path)
    assert len(read(path, keep_samples=True)[0]["a"]) == 150


def test_fixations_are_not_taken_for_samples(write, read, rng):
    onsets = np.cumsum(rng.gamma(4, 60, 150))
    for times in (onsets, onsets / 1000, np.arange(40), np.arange(150) * 250, np.sort(rng.uniform(0, 3000, 150))):
        assert len(read(write(timed(rng, times)))[0]["a"]) == len(times)


def test_lost_gaze_stops_the_run_until_it_is_filtered(write, read):
    path = write("image,x,y\n" + "a,0,0\n" * 10 + "a,5,6\n" * 30)
    with pytest.raises(SalmarkError, match=r"10 of its 40 rows at exactly \(0, 0\).*--where 'x!=0'"):
        read(path)
    assert read(path, where=where("x!=0"))[0] == {"a": [(5, 6)] * 30}


def real_rows(path, delimiter=","):
    with open(path, newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter, skipinitialspace=True))


@pytest.mark.parametrize(
    ("name", "x", "y", "size", "is_upward"),
    [
        ("pupil-cloud-surface.csv", "fixation x [normalized]", "fixation y [normalized]", (1920, 1080), False),
        ("pupil-core.csv", "norm_pos_x", "norm_pos_y", (1920, 1080), True),
        ("gazepoint.csv", "FPOGX", "FPOGY", (1920, 1080), False),
        ("eyelink-parsed.csv", "xAvg", "yAvg", (1, 1), False),
        ("saliency4asd-TD_99.txt", "x", "y", (1, 1), False),
    ],
)
def test_real_tables_with_a_row_for_each_fixation(data, read, name, x, y, size, is_upward):
    path = data / "trackers" / name
    points = np.array([[row[x], row[y]] for row in real_rows(path)], float)
    points = np.c_[points[:, 0], 1 - points[:, 1] if is_upward else points[:, 1]] * size
    expected = points[((points >= 0) & (points < (1920, 1080))).all(axis=1)]
    if is_upward:
        with pytest.raises(SalmarkError, match="scene camera"):
            read(path)
    found = read(path, (1920, 1080), **({"screen": (1, 1), "placement": "stretch"} if is_upward else {}))[0]
    assert np.allclose(sorted(point for each in found.values() for point in each), sorted(expected.tolist()))


def test_real_observers(data):
    starts = sum(row["Idx"] == "0" for row in real_rows(data / "trackers/saliency4asd-TD_99.txt"))
    assert len(read_fixations(data / "trackers/saliency4asd-TD_99.txt").observers) == starts == 12
    assert read_fixations(data / "trackers/eyelink-parsed.csv").observers == ["Sub4.asc"]


def test_real_smi_files(data):
    runs = groupby(real_rows(data / "trackers/smi-samples.txt", "\t"), lambda row: row["L Event Info"])
    seen = [
        [float(row["L POR X [px]"]) for row in rows if row["L POR X [px]"] != "0.00"]
        for event, rows in runs
        if event == "Fixation"
    ]
    (points,) = read_fixations(data / "trackers/smi-samples.txt").points.values()
    assert np.allclose(points.x, list(map(np.mean, seen)))
    events = read_fixations(data / "trackers/smi-events.txt")
    points = events.points["P01-scrrec"]
    assert (events.observers, len(points), points.x[0], points.durations[0]) == (["P01"], 44, 951.83, 241.786)


def test_real_eyelink_events(data, read):
    found = read(data / "trackers/eyelink.asc", (1280, 1024), columns={"image": "SCREEN_ID"})[0]
    assert found == {"0": [(141, 132.2), (638.5, 531.8)]}
