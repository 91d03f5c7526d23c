"""Which of a data set's images are scored, and whether the files' names show a mistake."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby

from salmark.core.options import Options
from salmark.core.task import TruthSource
from salmark.errors import GO_AHEAD, FileError, SalmarkError, counted, some
from salmark.io import patterns
from salmark.io.files import is_file, read_file
from salmark.io.layout import Inputs
from salmark.io.lists import read_list
from salmark.io.names import NameIndex
from salmark.io.sources import TRUTH_WORD, Source, image_key, without_truth_word

_FRAME_NUMBER = re.compile(r"[0-9]+(?=[^0-9/]*$)")


def listed(images: list[str], clips: Mapping[str, str], inputs: Inputs, options: Options) -> list[str]:
    """Those that a config's index and --list name. A line of the list may also name a clip."""
    if inputs.only is not None:
        keys, known = set(map(image_key, inputs.only)), set(map(image_key, images))
        if absent := [name for name in inputs.only if image_key(name) not in known]:
            raise SalmarkError(
                f"The index of {inputs.name} lists images without truth: {some(absent)}. Mend the index."
            )
        images = [image for image in images if image_key(image) in keys]
    if options["list"] is None:
        return images
    path = patterns.fill(patterns.normalised(options["list"]), "dataset", inputs.name)
    members = defaultdict(list)
    for image in images:
        for name in {image, without_truth_word(image_key(image)), clips.get(image, image)}:
            members[image_key(name)].append(image)
    index, wanted, absent = NameIndex(members), set(), []
    for line in read_list(path, index, options["encoding"]):
        found = index.find(line)
        if len(found) > 1:
            raise FileError(path, f"lists {line}, which fits several images: {some(found)}. Add its folder.")
        if found:
            wanted.update(members[found[0]])
        else:
            absent.append(line)
    if absent or not wanted:
        raise FileError(
            path, f"lists images that {inputs.name} has no truth for: {some(absent) or 'none at all'}. Check both."
        )
    return [image for image in images if image in wanted]


def trimmed(images: list[str], clips: Mapping[str, str], count: int) -> list[str]:
    if not count:
        return images
    kept = []
    for clip, group in groupby(images, clips.get):
        frames = list(group)
        if len(frames) <= 2 * count:
            raise SalmarkError(
                f"The clip {clip} has only {counted(len(frames), 'frame')}, so none is left. "
                "Lower --trim-frames, or choose a protocol that scores the first and last frames."
            )
        kept += frames[count:-count]
    return kept


def renumbered(source: Source) -> Source:
    """With the frame numbers that its corrections ask for."""
    step = ("one-behind" in source.corrections) - ("one-ahead" in source.corrections)
    if not step:
        return source
    is_padded = any(re.match(r"0\d", found[0]) for name in source.files if (found := _FRAME_NUMBER.search(name)))
    names = {
        name: _FRAME_NUMBER.sub(lambda found: str(int(found[0]) + step).zfill(len(found[0]) * is_padded), name)
        for name in source.files
    }
    clips = {names[name]: clip for name, clip in source.clips.items()}
    return replace(source, files={names[name]: path for name, path in source.files.items()}, clips=clips)


def refuse_shifted(model: str, source: Source, images: Iterable[str]) -> None:
    """Frames that are counted from 1 on one side and from 0 on the other pair well, but for one at each end."""
    ours, theirs = _frames(source.files), _frames(images)
    if len(ours) == len(theirs) == 1:
        ours = dict.fromkeys(theirs, *ours.values())
    for step, mistake in ((1, "one-ahead"), (-1, "one-behind")):
        shifted = [
            folder
            for folder, numbers in theirs.items()
            if len(numbers) > 2 and ours.get(folder) == {number + step for number in numbers}
        ]
        if 2 * len(shifted) > len(theirs):
            raise SalmarkError(
                f"The frames of {model} are numbered from {min(ours[shifted[0]])}, and those of the truth from "
                f"{min(theirs[shifted[0]])}, so each map would meet the wrong frame. "
                f"Pass --correct {model}={mistake}. {GO_AHEAD}"
            )


def refuse_own_truth(model: str, source: Source, truth: TruthSource, images: list[str]) -> None:
    """Perfect maps are fine, but not the truth's own files, or a copy of them in a folder called masks or gt."""
    pairs = [(source.files[image], truth.path_of(image) or "") for image in images[:: 1 + len(images) // 4]]
    is_named_so = re.fullmatch(rf"{TRUTH_WORD}|ground[-_ ]?truths?|truth", model.rpartition("/")[2].lower())
    if all(
        os.path.realpath(ours) == os.path.realpath(theirs)
        or (is_named_so and is_file(ours) and is_file(theirs) and read_file(ours) == read_file(theirs))
        for ours, theirs in pairs
    ):
        raise SalmarkError(f"The maps of {model} are the truth's own files. Leave {source.location} out. {GO_AHEAD}")


def _frames(names: Iterable[str]) -> dict[str, set[int]]:
    numbers = defaultdict(set)
    for name in names:
        if found := _FRAME_NUMBER.search(name):
            numbers[image_key(name.rpartition("/")[0])].add(int(found[0]))
    return numbers
