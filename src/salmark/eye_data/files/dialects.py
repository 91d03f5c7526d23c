"""What each eye tracker's table means. A new tracker is one record here.

Columns are given by their keys: lower case, without spaces and punctuation.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from salmark.io.names import IMAGE_COLUMNS

Keys = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Dialect:
    name: str
    coordinates: tuple[str, ...]
    """The keys of x and y, with {} for the letter, the best first."""
    frame: Literal["image", "screen", "media", "camera"]
    """What they are measured on. The media is the image as it was shown, whatever the screen."""
    columns: Keys = field(default_factory=dict)
    """By role, the keys that win over the usual ones."""
    marks: tuple[str, ...] = ()
    """Further keys that its header must have."""
    ignored: tuple[str, ...] = ()
    """Usual keys that mean something else here."""
    in_fractions: bool = False
    origin: str = "top-left"
    events: tuple[str, ...] = ("fixation",)
    """A row counts if its `event` column has one of these values."""
    joining: Literal["first", "last", "mean"] | None = None
    """If rows are samples, which of those with one `order`, or else of one run of events, stands for them."""
    may_be_samples: bool = False
    """Whether only the values can tell samples from fixations."""
    zero_is_lost: bool = False
    milliseconds: float | None = None
    """In one unit of `duration` and `time`, if the maker fixes it."""
    has_one_image: bool = False
    """Whether a file is about one image, which it does not name."""
    has_one_observer: bool = False
    """Whether a file is of one observer, whom it does not name."""
    restarts: bool = False
    """Whether a new observer starts wherever `order` is 0."""
    first_is_forced: bool = False
    """Whether the rows of `order` 0 are where people were told to look."""


def _spellings(things: tuple[str, ...], labels: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(thing + label for thing in things for label in ("", *labels))


_DURATIONS = ("duration", "dur", "fixduration", "fixationduration", "fixdur", "currentfixduration")
SECONDS = tuple(name + unit for name in _DURATIONS for unit in ("s", "sec", "seconds"))
USUAL: Keys = {
    "image": IMAGE_COLUMNS,
    "observer": (
        *_spellings(
            ("observer", "subject", "participant", "subj", "sub", "viewer", "user", "worker"),
            ("id", "name", "nr", "number"),
        ),
        *("recordingsessionlabel", "recordingname", "被试", "被试编号"),
    ),
    "clip": _spellings(("clip", "video"), ("name", "id", "file")),
    "frame": _spellings(("frame",), ("number", "index", "idx", "id", "nr", "no", "name")),
    "order": (
        *("currentfixindex", "fixationindex", "eyemovementtypeindex", "fixindex", "fixationnumber", "fixnum"),
        *("order", "currentfixstart", *_spellings(("onset", "starttime", "start", "timestamp"), ("ms", "s"))),
    ),
    "duration": (*_spellings(_DURATIONS, ("ms",)), *SECONDS, "注视时长"),
    "trial": _spellings(("trial",), ("index", "id", "nr", "number", "label")),
}

_TIMES = {"time": _spellings(("timestamp", "time", "t", "sampletime", "recordingtimestamp"), ("ms", "s", "us", "μs"))}
_PLAIN_NAMES = (
    *("{}", "fix{}", "fixation{}", "{}fix", "{}fixation", "fixpos{}", "fixationposition{}"),
    *("{}pos", "pos{}", "{}position", "position{}", "{}coord", "{}coordinate", "loc{}", "location{}"),
    *("gaze{}", "{}坐标"),
)
PLAIN = Dialect(
    "a plain table", _spellings(_PLAIN_NAMES, ("px", "pixel", "pixels")), "image", _TIMES, may_be_samples=True
)

_SIDES = ("width", "height")
_TOBII = Dialect(
    "a Tobii export",
    _spellings(("fixationpoint{}",), ("dacspx", "adcspx", "rcspx")),
    "screen",
    {
        "order": ("fixationindex", "eyemovementtypeindex"),
        "trial": ("recordingname",),
        "event": ("eyemovementtype", "gazeeventtype"),
        "duration": _spellings(("gazeeventduration", "eyemovementeventduration"), ("ms",)),
        **{
            side: (*_spellings((f"presentedmediaposition{axis}",), ("dacspx", "rcspx")), f"mediapos{axis}adcspx")
            for side, axis in (("left", "x"), ("top", "y"))
        },
        **{side: (*_spellings((f"presentedmedia{side}",), ("px", "dacspx")), f"media{side}") for side in _SIDES},
        **{f"original {side}": _spellings((f"originalmedia{side}",), ("px",)) for side in _SIDES},
    },
    ignored=USUAL["order"],
    joining="first",
)
_SNAPSHOT = Dialect(
    "a Tobii export with snapshots",
    ("mappedfixation{}snapshot",),
    "media",
    {
        "order": ("mappedeyemovementtypeindexsnapshot",),
        "trial": ("recordingname",),
        "event": ("mappedeyemovementtypesnapshot",),
        **{f"original {side}": (f"{side}snapshot",) for side in _SIDES},
    },
    ignored=(*USUAL["order"], *IMAGE_COLUMNS),
    joining="first",
)
_PUPIL_CLOUD = Dialect(
    "a Pupil Cloud export",
    ("fixation{}normalized",),
    "image",
    {
        "observer": ("recordingid",),
        "order": ("fixationid",),
        "event": ("fixationdetectedonsurface", "fixationdetectedinreferenceimage"),
    },
    in_fractions=True,
    events=("true", "1"),
    has_one_image=True,
)
_PUPIL_CORE = Dialect(
    "a Pupil Core export",
    ("normpos{}",),
    "image",
    {"order": ("fixationid", "id"), "event": ("onsurf",)},
    marks=("onsurf", "fixationid"),
    in_fractions=True,
    origin="bottom-left",
    events=("true", "1"),
    joining="mean",
    has_one_image=True,
    has_one_observer=True,
)
COCO = Dialect("JSON in COCO's layout", ("{}",), "image", {"image": ("path",), "duration": ("t",)}, milliseconds=1)
COCO_SEARCH = replace(COCO, name="COCO-Search18's JSON", first_is_forced=True)
EYELINK_EVENTS = Dialect(
    "an EyeLink .asc file",
    ("efix{}",),
    "screen",
    {
        **{role: (f"efix{role}",) for role in ("eye", "duration", "trial")},
        **{role: (f"imgload{role}",) for role in ("image", "left", "top", "anchor", *_SIDES)},
        "order": ("efixstart",),
    },
    ignored=USUAL["observer"],
    has_one_observer=True,
    milliseconds=1,
)
SMI_EVENTS = Dialect(
    "SMI BeGaze events",
    ("location{}",),
    "screen",
    {"image": ("stimulus",), "eye": ("eye",)},
    ignored=("image",),
    milliseconds=0.001,
)

DIALECTS = (
    _SNAPSHOT,
    Dialect("an EyeLink fixation report", ("currentfix{}",), "screen", milliseconds=1),
    replace(_TOBII, coordinates=("fixationpoint{}mcspx", "mappedfixationpoint{}"), frame="media"),
    replace(_TOBII, coordinates=("fixationpoint{}mcsnorm",), frame="media", in_fractions=True),
    _TOBII,
    replace(
        _PUPIL_CLOUD, coordinates=("fixation{}px",), marks=("fixationdetectedinreferenceimage",), in_fractions=False
    ),
    replace(
        PLAIN,
        name="a table in Saliency4ASD's layout",
        coordinates=("{}",),
        columns=_TIMES | {"order": (*USUAL["order"], "idx")},
        marks=("idx", "duration"),
        restarts=True,
    ),
    # Someone who adds x and y to one of the exports below has converted its coordinates.
    PLAIN,
    _PUPIL_CLOUD,
    _PUPIL_CORE,
    replace(_PUPIL_CORE, frame="camera", marks=("dispersion",), joining=None),
    Dialect(
        "a Gazepoint export",
        ("fpog{}",),
        "screen",
        {"image": ("medianame",), "order": ("fpogid",), "event": ("fpogv",), "duration": ("fpogd",)},
        ignored=("user",),
        in_fractions=True,
        events=("1",),
        joining="last",
        has_one_observer=True,
        milliseconds=1000,
    ),
    *(
        Dialect(
            "SMI samples",
            (f"{eye}por{{}}px",),
            "screen",
            {"event": (f"{eye}eventinfo",), "time": ("time",)},
            marks=(f"{eye}eventinfo",),
            ignored=(*USUAL["order"], "frame"),
            joining="mean",
            zero_is_lost=True,
            milliseconds=0.001,
            has_one_image=True,
            has_one_observer=True,
        )
        for eye in "lrb"
    ),
    Dialect(
        "parsed EyeLink fixations",
        ("{}avg",),
        "screen",
        {"order": ("tstart",), "eye": ("eye",), "observer": (*USUAL["observer"], "name")},
        milliseconds=1,
    ),
    # Pupil Core's gaze has the names of its fixations, but a row for each sample.
    replace(
        _PUPIL_CORE,
        marks=("onsurf",),
        columns={"event": ("onsurf",), "time": ("gazetimestamp",)},
        joining=None,
        may_be_samples=True,
    ),
)
"""The first whose columns a table has is taken."""
