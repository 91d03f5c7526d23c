"""Fixations as read from files, and how they are laid on images of known size."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from salmark.errors import SalmarkError, counted, some
from salmark.eye_data.files.options import FixationOptions
from salmark.eye_data.files.points import Contents, Coordinates, Fixations, Shape, compact
from salmark.io.patterns import natural_order

# Trackers that give fractions of the screen also give a few beyond it.
_SHARE_OF_FRACTIONS = 0.8
_ENOUGH_TO_FILL_AN_IMAGE = 200
_ORIGINS = {"top-left": "top left", "bottom-left": "bottom left", "centre": "centre"}


@dataclass
class Placed:
    fixations: dict[str, Fixations]
    notes: list[str]


class Recording:
    def __init__(self, location: str, options: FixationOptions, contents: Contents) -> None:
        self.location, self.options, self.points = location, options, contents.points
        self.shapes = contents.shapes
        """Height and width, for the images whose size the file states."""
        self.sigma = contents.sigma
        """The blur in the file's pixels, if the files are those of a data set that has one."""
        self.observers = contents.observers
        """The written label of each number in `Fixations.observers`. Empty if the files write none."""
        self.clips, self.notes = contents.clips, contents.notes
        self.origin = options.origin or contents.origin
        self.groups = contents.groups
        """The values in each column that --by names."""
        self.shares_maps = contents.shares_maps
        self._contents = contents
        # Whole numbers name pixels, so the last one is H - 1. Others name places, and the edge is H.
        self._counts_pixels = not contents.in_fractions and all(p.y.dtype.kind == "i" for p in self.points.values())
        is_relative = self.origin != "top-left" or contents.in_fractions or isinstance(options.placement, str)
        if options.maps_from_screen and options.screen is None and is_relative:
            raise SalmarkError(f"For {location}, --placement needs the screen's size. Add --screen WxH.")

    @property
    def images(self) -> list[str]:
        return list(self.points)

    @property
    def description(self) -> str:
        """One line on how the fixations were read."""
        total, options = sum(map(len, self.points.values())), self.options
        count = f"{counted(total, 'fixation')} on {counted(len(self.points), 'image')}"
        if self.observers:
            count += f" by {counted(len(self.observers), 'observer')}"
        elif most := max(
            int(p.observers.max(initial=-1)) + 1 if p.observers is not None else 0 for p in self.points.values()
        ):
            count += f" by up to {counted(most, 'observer')} each"
        unit = "fractions" if self._contents.in_fractions else "pixels"
        frame = f"{unit} of the image"
        if any(points.extents is not None for points in self.points.values()):
            frame = "places on the image as it was shown"
        elif not isinstance(options.placement, str):
            frame = f"{unit} of a screen with the image at " + ",".join(f"{value:g}" for value in options.placement)
        elif options.screen:
            frame = "{} of a {}×{} screen ({})".format(unit, *options.screen, options.placement)
        frame += f", from the {_ORIGINS[self.origin]}" + ", counted from 1" * options.one_based
        parts = [f"{count}, from {self._contents.format}", frame, "x and y exchanged" * options.swap_xy]
        parts += [self._contents.columns, *(f"only {condition}" for condition in options.where)]
        return "; ".join(filter(None, parts))

    def scale(self, image: str, shape: Shape) -> float:
        """How many pixels of an image of this shape make one of the file's."""
        height, width = shape
        if rectangle := self.options.rectangle(width, height):
            return math.sqrt(width * height / (rectangle[2] * rectangle[3]))
        return max(shape) / max(self.shapes.get(image, shape))

    def place(self, shapes: Mapping[str, Shape]) -> Placed:
        """The fixations on the images in `shapes` (height, width). Those outside are dropped and counted."""
        if unknown := [image for image in shapes if image not in self.points]:
            raise SalmarkError(f"{self.location} has no image named {some(unknown)}. Check the names.")
        self._refuse_fractions(shapes)
        fixations = {image: _fixations(self._inside(image, shape), shape) for image, shape in shapes.items()}
        notes = [*self._outside(fixations), *self._rescaled(shapes), *_crowded(fixations)]
        return Placed(_of_one_type(fixations), notes)

    def place_groups(self, shapes: Mapping[str, Shape]) -> dict[str, dict[str, Fixations]]:
        """The same for each value in each column of --by, under a name such as group=ASD. Empty images are left out."""
        placed: defaultdict[tuple[int, str], dict[str, Fixations]] = defaultdict(dict)
        for image, shape in shapes.items():
            points = self._inside(image, shape)
            for index, (column, values) in enumerate(self.groups.items()):
                assert points.groups is not None
                for code in np.unique(points.groups[:, index]):
                    if values[code]:
                        own = points[points.groups[:, index] == code]
                        placed[index, f"{column}={values[code]}"][image] = _fixations(own, shape)
        keys = sorted(placed, key=lambda key: (key[0], natural_order(key[1])))
        return {key[1]: _of_one_type(placed[key]) for key in keys}

    def mapped(self, image: str, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
        """x and y of all its fixations on an image of this shape, those outside included."""
        height, width = map(int, shape)
        points = self.points[image]
        stated_height, stated_width = self.shapes.get(image, (height, width))
        if points.extents is not None and points.anchors is not None:
            shown = np.where(points.extents > 0, points.extents, (width, height))
            x, y = (np.column_stack([points.x, points.y]) + points.anchors[:, None] * shown).T
            points = Coordinates(x, y, extents=shown)
        if self._contents.in_fractions:
            stated_height, stated_width = height, width
            x, y = self._from_top_left(points, (1, 1))
            size = self.options.screen or (width, height)
            x, y = _mapped(x, 0, 1, size[0]), _mapped(y, 0, 1, size[1])
        else:
            x, y = self._from_top_left(points, self.options.screen or (stated_width, stated_height))
        if points.extents is not None:
            x, y = _mapped(x, 0, points.extents[:, 0], width), _mapped(y, 0, points.extents[:, 1], height)
        elif rectangle := self.options.rectangle(width, height):
            left, top, shown_width, shown_height = rectangle
            x, y = _mapped(x, left, shown_width, width), _mapped(y, top, shown_height, height)
        elif (stated_height, stated_width) != (height, width):
            if abs(stated_width * height - stated_height * width) > stated_width + stated_height:
                raise SalmarkError(
                    f"{self.location} says that {image} is {stated_width}×{stated_height}, which does not "
                    f"scale to {width}×{height}. Check --size or --images, or leave them out."
                )
            # Such files give pixels, and a pixel's centre is what keeps its place under scaling.
            x, y = _mapped(x, -0.5, stated_width, width), _mapped(y, -0.5, stated_height, height)
        return x, y

    def _from_top_left(self, points: Coordinates, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        if self.origin == "top-left":
            return points.x, points.y
        width, height = size if points.extents is None else points.extents.T
        y = points.y.astype(np.float64)
        if self.origin == "centre":
            return compact(points.x.astype(np.float64) + width / 2), compact(height / 2 - y)
        return points.x, compact(height - y - self._counts_pixels * (np.asarray(height) > 1))

    def _inside(self, image: str, shape: Shape) -> Coordinates:
        height, width = map(int, shape)
        x, y = self.mapped(image, shape)
        kept = replace(self.points[image], x=x, y=y, extents=None)
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        return kept if inside.all() else kept[inside]

    def _refuse_fractions(self, shapes: Mapping[str, Shape]) -> None:
        rectangle = self.options.rectangle(2, 2)
        if self._contents.in_fractions or (rectangle and max(rectangle[2:]) <= 1):
            return
        chosen = [self.points[image] for image in shapes]
        fractions = sum(
            np.count_nonzero((np.abs(points.x - 0.5) <= 0.5) & (np.abs(points.y - 0.5) <= 0.5))
            for points in chosen
            if points.extents is None and "f" in (points.x.dtype.kind, points.y.dtype.kind)
        )
        if fractions > _SHARE_OF_FRACTIONS * sum(map(len, chosen)):
            raise SalmarkError(
                f"The coordinates in {self.location} lie in 0..1, so they are fractions and not pixels. "
                "If they are fractions of the image from its top left, add --screen 1x1 --placement stretch."
            )

    def _outside(self, fixations: dict[str, Fixations]) -> list[str]:
        lost = {image: len(self.points[image]) - len(kept.x) for image, kept in fixations.items()}
        outside, total = sum(lost.values()), sum(len(self.points[image]) for image in lost)
        # Where the file gives each image's place, the frame is beyond doubt: people looked elsewhere.
        is_stated = self._contents.in_fractions and self._contents.on_image
        if 2 * outside > total and not is_stated and any(self.points[image].extents is None for image in lost):
            image = max(lost, key=lost.__getitem__)
            points, (height, width) = self.points[image], fixations[image].shape
            raise SalmarkError(
                f"{outside:,} of the {total:,} fixations in {self.location} lie outside their images, so the "
                f"coordinates are in another frame. {image} is {width}×{height}, but its x runs from "
                f"{points.x.min():g} to {points.x.max():g} and its y from {points.y.min():g} to "
                f"{points.y.max():g}. Check the image size; for screen coordinates give --screen WxH and "
                "--placement, and if y runs upward, --origin."
            )
        notes = [f"Dropped {counted(outside, 'fixation')} of {total:,} outside the image."] if outside else []
        if mostly := [image for image, count in lost.items() if count > len(fixations[image].x)]:
            notes.append(f"Most fixations lie outside on {counted(len(mostly), 'image')}: {some(mostly)}.")
        return notes

    def _rescaled(self, shapes: Mapping[str, Shape]) -> list[str]:
        count = sum(tuple(shape) != self.shapes.get(image, tuple(shape)) for image, shape in shapes.items())
        note = f"Scaled the fixations of {counted(count, 'image')} from the size that {self.location} states."
        return [note] if count else []


def _fixations(points: Coordinates, shape: Shape) -> Fixations:
    return Fixations(
        points.x, points.y, points.observers, (int(shape[0]), int(shape[1])), points.durations, points.viewings
    )


def _of_one_type(fixations: dict[str, Fixations]) -> dict[str, Fixations]:
    """So that each kernel is compiled once."""
    common = np.result_type(np.int16, *{axis.dtype for kept in fixations.values() for axis in kept[:2]})
    for image, kept in fixations.items():
        fixations[image] = kept._replace(x=kept.x.astype(common, copy=False), y=kept.y.astype(common, copy=False))
    return fixations


def _mapped(values: np.ndarray, start: float, extent: float | np.ndarray, size: int) -> np.ndarray:
    shifted = values.astype(np.float64) - start
    # Multiplying first keeps whole results whole: 29 / 100 × 100 is below 29.
    with np.errstate(over="ignore"):
        return compact(np.where(extent == size, shifted, shifted * size / extent))


def _crowded(fixations: dict[str, Fixations]) -> list[str]:
    """Coordinates from a smaller frame all fall inside the image, so only their place gives them away."""
    if sum(len(kept.x) for kept in fixations.values()) < _ENOUGH_TO_FILL_AN_IMAGE or any(
        kept.x.max(initial=0) > kept.shape[1] / 2 or kept.y.max(initial=0) > kept.shape[0] / 2
        for kept in fixations.values()
    ):
        return []
    return [
        "Every fixation lies in the top left quarter of its image. If the coordinates are from a smaller "
        "frame, give its size with --screen WxH --placement stretch."
    ]
