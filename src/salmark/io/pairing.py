"""Which file belongs to which image of the truth."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from salmark.errors import SalmarkError, counted
from salmark.io.sources import TRUTH_WORD, Source, image_key, without_truth_word

_MAP_WORD = re.compile(r"pred|sal|out|res|prob|map")
_PROBES = 12

Affix = tuple[str, str]


@dataclass
class _Match:
    keys: list[str | None]
    note: str = ""
    rival: str = ""
    pattern: str = ""

    @property
    def size(self) -> int:
        return len(self.keys) - self.keys.count(None)


def pair(images: Sequence[str], source: Source, *, shared: bool = False) -> Source:
    """The source with its files under these names, allowing one prefix and suffix for the whole folder.

    With `shared`, one file may serve the images of its name in every folder.
    """
    path_of = {image_key(name): path for name, path in source.files.items()}
    best = _Match([None] * len(images))
    for fit in _fits([image_key(name) for name in images], path_of, source, shared):
        if fit.size > best.size:
            best = fit
        # Names that match exactly may still belong to copies of the truth or of the photos.
        if best.size == len(images) < 2 * fit.size and not best.note and source.reader is not None:
            _refuse_beside_copies(best, fit, path_of, source.location)
        if best.size == len(images) and (
            best.note or 2 * len(path_of) <= 3 * len(images) or source.reader is None or "{image}" in source.location
        ):
            break
    if best.rival:
        raise SalmarkError(best.rival)
    notes = [*source.notes, best.note] if best.note else list(source.notes)
    if unused := len(path_of) - len(set(best.keys) - {None}):
        notes.append(f"Ignored {counted(unused, source.entry)} in {source.location} with no truth.")
    files = {image: path_of[key] for image, key in zip(images, best.keys, strict=True) if key is not None}
    clip_of = {image_key(name): clip for name, clip in source.clips.items()}
    clips = {image: clip_of[key] for image, key in zip(images, best.keys, strict=True) if key in clip_of}
    return replace(source, files=files, clips=clips, notes=notes)


def _refuse_beside_copies(exact: _Match, other: _Match, path_of: dict[str, str], location: str) -> None:
    if not set(other.keys).isdisjoint(exact.keys):
        return
    keys = next((own, key) for own, key in zip(exact.keys, other.keys, strict=True) if own and key)
    first, second = (os.path.basename(path_of[key]) for key in keys)
    cause = f"Several files in {location} fit one image, such as {first} and {second}."
    is_truth = without_truth_word(keys[0]) != keys[0]
    if other.pattern and (is_truth or _is_map_affix(other.pattern.replace("{image}", "").lower())):
        raise SalmarkError(f"{cause} Choose with a pattern such as '{location}/{other.pattern}'.")
    if is_truth:
        raise SalmarkError(f"{cause} Keep only the model's maps there.")


def _is_map_affix(text: str) -> bool:
    return bool(_MAP_WORD.search(text)) and not re.search(r"gt|truth|fixmap", text)


def _fits(wanted: list[str], path_of: dict[str, str], source: Source, shared: bool) -> Iterator[_Match]:
    """Ways to match the names, the plainest first."""
    yield _Match([key if key in path_of else None for key in wanted])
    ways: list[tuple[Callable[[str], str], Callable[[str], str]]] = [
        (str, str),
        (without_truth_word, str),
    ]
    # Only a flat folder may stand for a nested one: train/1 is not test/1.
    if not (any("/" in key for key in wanted) and any("/" in key for key in path_of)):
        ways += [(_last_part, _last_part), (lambda key: without_truth_word(_last_part(key)), _last_part)]
        ways += [(lambda key: _unpadded(_last_part(key)),) * 2]
    # A table has frame 1 where the file is 0001.
    ways += [(_unpadded, _unpadded)]
    for read_wanted, read_offered in ways:
        names = [read_wanted(key) for key in wanted]
        offered = {read_offered(key): key for key in path_of}
        if (shared or len(set(names)) == len(names)) and len(offered) == len(path_of):
            yield _Match([offered.get(name) for name in names], f"Paired {source.location} by shortened names.")
            yield _with_longer_file_names(names, offered, path_of, source)
            yield _with_shorter_file_names(names, offered, source.location)


def _with_longer_file_names(
    names: list[str], offered: dict[str, str], path_of: dict[str, str], source: Source
) -> _Match:
    fits = {affix: _Match([offered.get(_wrap(name, affix)) for name in names]) for affix in _affixes(names, offered)}
    if not fits:
        return _Match([])
    most = max(fit.size for fit in fits.values())

    def unlikeliness(affix: Affix) -> tuple[bool, bool, bool, int]:
        # The first becomes the advice, which must not lead to a copy of the truth.
        text, size = "".join(affix), fits[affix].size
        is_truth = bool(re.search(TRUTH_WORD, text))
        return 2 * size <= most, _is_map_affix(text) == (source.reader is None), is_truth, -size

    (affix, best), *others = sorted(fits.items(), key=lambda item: unlikeliness(item[0]))
    location = source.location
    example = path_of[next(key for key in best.keys if key is not None)]
    pattern = best.pattern = _as_written(affix, example)
    best.note = f"Paired {location} by the pattern {pattern}."
    for _, other in others:
        both = [key for key, own in zip(other.keys, best.keys, strict=True) if key and own]
        if 2 * len(both) > best.size:
            best.rival = (
                f"Several files in {location} fit one image, such as {os.path.basename(example)} and "
                f"{os.path.basename(path_of[both[0]])}. Choose with a pattern such as '{location}/{pattern}'."
            )
    return best


def _with_shorter_file_names(names: list[str], offered: dict[str, str], location: str) -> _Match:
    best = _Match([])
    for prefix, suffix in _affixes(list(offered), names):
        wrapped = {_wrap(name, (prefix, suffix)): key for name, key in offered.items()}
        note = f"Paired {location} with truth named {prefix}{{image}}{suffix}."
        best = max(best, _Match([wrapped.get(name) for name in names], note), key=lambda fit: fit.size)
    return best


def _affixes(cores: Sequence[str], wholes: Iterable[str]) -> list[Affix]:
    """The commonest ways in which a few of the cores stand inside the whole names."""
    ordered = sorted(cores)
    probes = [core.rpartition("/") for core in ordered[:: max(1, len(ordered) // _PROBES)]]
    votes: Counter[Affix] = Counter()
    for whole in sorted(wholes):
        folder, _, name = whole.rpartition("/")
        for core_folder, _, core in probes:
            if core in name and core != name and core_folder == folder:
                for found in re.finditer(re.escape(core), name):
                    prefix, suffix = name[: found.start()], name[found.end() :]
                    if not (_runs_on(prefix, core) or _runs_on(core, suffix)):
                        votes[prefix, suffix] += 1
    return [affix for affix, _ in votes.most_common(4)]


def _runs_on(left: str, right: str) -> bool:
    """Whether joining would extend a number or a word, as 1 to 11 or cat to bobcat."""
    joint = left[-1:] + right[:1]
    return len(joint) == 2 and (joint.isdigit() or (joint.isascii() and joint.isalpha()))


def _wrap(name: str, affix: Affix) -> str:
    folder, slash, core = name.rpartition("/")
    return f"{folder}{slash}{affix[0]}{core}{affix[1]}"


def _as_written(affix: Affix, example: str) -> str:
    stem, extension = os.path.splitext(os.path.basename(example))
    return f"{stem[: len(affix[0])]}{{image}}{stem[len(stem) - len(affix[1]) :]}{extension}"


def _unpadded(key: str) -> str:
    return re.sub(r"(?<![0-9.])0+(?=[0-9])", "", key)


def _last_part(key: str) -> str:
    return key.rpartition("/")[2]
