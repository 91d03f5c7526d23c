"""EyeLink's .asc files and SMI's event files, which mix many kinds of line, as tables of their fixations."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from salmark.errors import FileError
from salmark.eye_data.files.columns import has_coordinates
from salmark.eye_data.files.dialects import EYELINK_EVENTS, SMI_EVENTS, Dialect
from salmark.eye_data.files.options import FixationOptions
from salmark.io.images import PIXEL_SUFFIXES
from salmark.io.tables import Row, Sheet, batch_of, read_table
from salmark.io.text import UNDECODED, open_text

VIDEO_SUFFIX = re.compile(r"\.(avi|mp4|mov|mkv|wmv|webm|mpe?g)$", re.IGNORECASE)

_EYELINK = re.compile(r"^(\*\* CONVERTED FROM|(MSG|START|EFIX [LR])\s+\d+\s)", re.MULTILINE)
_SMI_HEADER = "Table Header for Fixations"
_MESSAGE = re.compile(r"MSG\s+[\d.]+\s+(?:-?\d+\s+)?(?:!V\s+)?(\S+)\s*(.*?)\s*", re.DOTALL)
_NUMBER = r"\s+(-?\d+(?:\.\d*)?)"
_LOAD = re.compile(rf"FILL\s+(.+)|(CENTER|TOP_LEFT)\s+(.+?){_NUMBER}{_NUMBER}(?:{_NUMBER}{_NUMBER})?")
_SCREEN = re.compile(rf"=?{_NUMBER * 4}")
_PLACE = ("image", "left", "top", "width", "height", "anchor")


class Export(NamedTuple):
    table: Sheet
    dialect: Dialect | None = None
    """If the kind of file tells it."""
    screen: tuple[int, int] | None = None


@contextmanager
def open_export(path: str, options: FixationOptions) -> Iterator[Export]:
    with open_text(path, options.encoding) as text:
        start = text.read(4096)
        text.seek(0)
        if _EYELINK.search(start):
            yield _eyelink(path, text, options)
            return
        if _SMI_HEADER in start:
            yield _smi(path, text.read().split("\n"), options.encoding)
            return
    with read_table(path, lambda row: has_coordinates(row, options.columns), options.encoding) as table:
        yield Export(table)


def sheet_of(path: str, header: Row, rows: dict[int, Row], encoding: str | None) -> Sheet:
    table = Sheet(path, list(header), encoding, has_number_cells=True)
    table.has_undecoded = any(UNDECODED in "".join(row) for row in (header, *rows.values()))
    table.batches = iter([batch_of(list(rows.values()), rows, len(header))] if rows else [])
    return table


@dataclass
class _Trial:
    fixations: dict[int, tuple[list[str], int]] = field(default_factory=dict)
    """By line number, its fields and how many images had been loaded."""
    loads: list[list[str]] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    has_result: bool = False

    def load_for(self, count: int) -> list[str]:
        # Many programs name the image only when its trial is over.
        is_named_late = len(self.loads) == 1 and not any(loaded for _, loaded in self.fixations.values())
        return self.loads[count - 1] if count or is_named_late else [""] * len(_PLACE)


def _eyelink(path: str, text: Iterable[str], options: FixationOptions) -> Export:
    events = []
    for number, line in enumerate(text, 1):
        if line[0] in "MSE" and (fields := line.split()):
            message = _MESSAGE.fullmatch(line)
            kind, rest = message.groups() if message else (fields[0], " ".join(fields[1:]))
            events.append((number, kind, rest))
    if any(kind == "EVENTS" and rest.startswith("HREF") for _, kind, rest in events):
        raise FileError(path, "has its events in HREF coordinates, not on the screen. Convert it with GAZE events.")
    screen = _screen(path, events)
    trials = _trials(path, events, options.screen or screen)
    variables = list(dict.fromkeys(name for trial in trials for name in trial.variables))
    # What the user says of the screen wins over what the experiment's program wrote.
    width = any(trial.loads for trial in trials) * (1 if options.maps_from_screen else len(_PLACE))
    header = [f"EFIX {name}" for name in ("eye", "start", "end", "duration", "x", "y", "trial")]
    rows: dict[int, Row] = {
        number: [*fields, str(index), *trial.load_for(count)[:width], *(trial.variables.get(n, "") for n in variables)]
        for index, trial in enumerate(trials)
        for number, (fields, count) in trial.fixations.items()
    }
    if not rows:
        raise FileError(path, "has no EFIX lines. Convert the recording again, with its events.")
    header += [*(f"IMGLOAD {name}" for name in _PLACE[:width]), *variables]
    return Export(sheet_of(path, header, rows, options.encoding), EYELINK_EVENTS, screen)


def _screen(path: str, events: list[tuple[int, str, str]]) -> tuple[int, int] | None:
    for name in ("DISPLAY_COORDS", "GAZE_COORDS"):
        stated = (
            _SCREEN.fullmatch(rest if rest[:1] == "=" else f" {rest}") for _, kind, rest in events if kind == name
        )
        corners = [[round(float(value)) for value in found.groups()] for found in stated if found]
        # The last pixel is meant, but some programs write the size. Screens have even sides.
        sizes = {((right - left + 1) // 2 * 2, (bottom - top + 1) // 2 * 2) for left, top, right, bottom in corners}
        if len(sizes) > 1 or min(next(iter(sizes), [1])) < 1:
            raise FileError(path, f"has {name} that do not give one screen. Keep the lines that are right.")
        if sizes:
            return sizes.pop()
    return None


def _trials(path: str, events: list[tuple[int, str, str]], screen: tuple[int, int] | None) -> list[_Trial]:
    kinds = [kind for _, kind, _ in events if kind in ("TRIALID", "START", "IMGLOAD", "TRIAL_VAR")]
    border = "TRIALID" if "TRIALID" in kinds else "START" if kinds[:1] == ["START"] else "END"
    trials, is_recording = [_Trial()], False
    for number, kind, rest in events:
        trial = trials[-1]
        # Inside a recording, some programs use TRIALID for the steps of one trial.
        if kind == border and (not is_recording or kind == "END" or trial.loads or trial.variables or trial.has_result):
            trials.append(_Trial())
        elif kind == "EFIX":
            if len(fields := rest.split()[:6]) < 6:
                raise FileError(path, f"has an EFIX line without x and y in line {number}. Convert it again.")
            trial.fixations[number] = fields, len(trial.loads)
        elif kind == "IMGLOAD":
            trial.loads.append(_place(path, number, rest, screen))
        elif kind == "TRIAL_VAR" and rest:
            name, *value = rest.split(maxsplit=1)
            trial.variables[name] = "".join(value).strip('"')
        trial.has_result |= kind == "TRIAL_RESULT"
        is_recording = kind == "START" or (is_recording and kind != "END")
    return trials


def _place(path: str, number: int, text: str, screen: tuple[int, int] | None) -> list[str]:
    if not (found := _LOAD.fullmatch(text)):
        raise FileError(path, f"has an IMGLOAD message of an unknown form in line {number}. Mend or remove it.")
    filling, anchor, name, left, top, width, height = found.groups("")
    if filling and not screen:
        raise FileError(path, "has no DISPLAY_COORDS message, so its screen is unknown. Pass --screen WxH.")
    if filling and screen:
        return [filling.strip('"'), "0", "0", *map(str, screen), "0"]
    return [name.strip('"'), left, top, width, height, "0.5" if anchor == "CENTER" else "0"]


def _smi(path: str, lines: list[str], encoding: str | None) -> Export:
    position = next(index for index, line in enumerate(lines) if _SMI_HEADER in line)
    names = "".join(lines[position + 1 : position + 2])
    separator = max("\t;,", key=names.count)
    header = [name.strip() for name in names.split(separator)]
    facts = [re.split(r":[\s,;]*", line.strip(), maxsplit=1) for line in lines[:position] if ":" in line]
    subjects, stimuli = ({value for key, value in facts if key == name} for name in ("Subject", "Stimulus"))
    subject, stimulus = (values.pop() if len(values) == 1 else "" for values in (subjects, stimuli))
    shown: dict[str, str] = {}
    rows: dict[int, Row] = {}
    for number, line in enumerate(lines, 1):
        kind, trial, *cells = [*line.strip().split(separator), ""]
        message = line.partition("# Message:")[2].strip()
        if kind == "UserEvent" and (message.lower().endswith(PIXEL_SUFFIXES) or VIDEO_SUFFIX.search(message)):
            shown[trial] = message
        elif re.fullmatch("Fixation [LRB]", kind):
            rows[number] = [
                subject or os.path.basename(path),
                VIDEO_SUFFIX.sub("", shown.get(trial, stimulus)),
                kind[-1],
                kind,
                trial,
                *cells,
            ]
    return Export(sheet_of(path, ["Subject", "Stimulus", "Eye", *header], rows, encoding), SMI_EVENTS)
