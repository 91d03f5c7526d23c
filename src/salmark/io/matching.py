"""Deciding which images are scored, before any work is done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from salmark.errors import SalmarkError, counted, some, unknown_choice
from salmark.io.layout import DatasetFiles
from salmark.io.pairing import pair
from salmark.io.patterns import natural_order
from salmark.io.sources import image_key, list_images

MISSING = ("error", "common")


@dataclass
class Matched:
    images: list[str]
    maps: dict[str, dict[str, str]]
    """By model, the path for each image."""
    photos: dict[str, str]
    notes: list[str]


def match(
    files: DatasetFiles,
    images: Sequence[str],
    clips: Mapping[str, str],
    *,
    missing: str,
    trim_frames: int = 0,
) -> Matched:
    """Find each model's map, and the photo if photos are given, for the images of the truth."""
    if missing not in MISSING:
        raise unknown_choice("way to treat missing maps", missing, MISSING)
    everything = sorted(images, key=natural_order)
    wanted = _trimmed(_listed(everything, files), clips, trim_frames)
    notes: list[str] = []
    gaps: list[str] = []

    def find(location: str, owner: str, kind: str) -> dict[str, str]:
        pairing = pair(everything, list_images(location, "photo" if kind == "photo" else "map"))
        paths = {image: path for image, path in zip(everything, pairing.paths, strict=True) if path}
        notes.extend(pairing.notes)
        if lacking := [image for image in wanted if image not in paths]:
            gaps.append(
                f"{owner} lacks {len(lacking):,} of {counted(len(wanted), kind)} in {location}: {some(lacking)}."
            )
        return paths

    maps = {model: find(location, model, "map") for model, location in files.maps.items()}
    photos = find(files.truth["images"], "The photo folder", "photo") if "images" in files.truth else {}
    sources = [*maps.values(), photos] if "images" in files.truth else list(maps.values())
    common = [image for image in wanted if all(image in paths for paths in sources)] if gaps else wanted
    if not common:
        advice = (
            "No image has all its files. If the names differ, give a pattern such as 'folder/pred{image}.png'. "
            "If the folder holds a folder for each model, pass folder/*."
        )
        raise SalmarkError("\n".join([*gaps, advice]))
    if gaps and missing == "error":
        advice = f"Add the files, or pass --missing common to score the {counted(len(common), 'image')} that all have."
        raise SalmarkError("\n".join([*gaps, advice]))
    if gaps:
        notes += [*gaps, f"Scored the {len(common):,} of {counted(len(wanted), 'image')} that all have."]
    return Matched(common, maps, photos, notes)


def _listed(images: list[str], files: DatasetFiles) -> list[str]:
    if files.only is None:
        return images
    keys, known = set(map(image_key, files.only)), set(map(image_key, images))
    if absent := [name for name in files.only if image_key(name) not in known]:
        raise SalmarkError(f"The index of {files.name} lists images without truth: {some(absent)}. Mend the index.")
    return [image for image in images if image_key(image) in keys]


def _trimmed(images: list[str], clips: Mapping[str, str], count: int) -> list[str]:
    if not count:
        return images
    kept = []
    for clip, group in groupby(images, clips.get):
        frames = list(group)
        if len(frames) <= 2 * count:
            raise SalmarkError(
                f"The clip {clip} has only {counted(len(frames), 'frame')}, so none is left. Lower --trim-frames."
            )
        kept += frames[count:-count]
    return kept
