"""Fixations as read from files, and how they are laid on images of known size."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from salmark.errors import SalmarkError, counted, some
from salmark.tasks.fixations.files.options import FixationOptions
from salmark.tasks.fixations.files.points import Contents, Coordinates, Fixations, Shape, compact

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
        self.origin = options.origin or "top-left"
        self._contents = contents
        # Whole numbers name pixels, so the last one is H - 1. Others name places, and the edge is H.
        self._counts_pixels = all(points.y.dtype.kind == "i" for points in self.points.values())
        if self.origin != "top-left" and options.maps_from_screen and options.screen is None:
            raise SalmarkError(f"{location} counts from the {_ORIGINS[self.origin]} of the screen. Add --screen WxH.")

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
        frame = "pixels of the image"
        if any(points.extents is not None for points in self.points.values()):
            frame = "places on the image as it was shown"
        elif not isinstance(options.placement, str):
            frame = "pixels of a screen with the image at " + ",".join(f"{value:g}" for value in options.placement)
        elif options.screen:
            frame = "pixels of a {}×{} screen ({})".format(*options.screen, options.placement)
        frame += f", from the {_ORIGINS[self.origin]}" + ", counted from 1" * options.one_based
        parts = [f"{count}, from {self._contents.format}", frame, "x and y exchanged" * options.swap_xy]
        return "; ".join(filter(None, [*parts, self._contents.columns]))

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
        fixations = {image: self._on_image(image, shape) for image, shape in shapes.items()}
        notes = [*self._outside(fixations), *self._rescaled(shapes), *_crowded(fixations)]
        # One type for all, so that each kernel is compiled once.
        common = np.result_type(np.int16, *{axis.dtype for kept in fixations.values() for axis in kept[:2]})
        for image, kept in fixations.items():
            fixations[image] = kept._replace(x=kept.x.astype(common, copy=False), y=kept.y.astype(common, copy=False))
        return Placed(fixations, notes)

    def mapped(self, image: str, shape: Shape) -> tuple[np.ndarray, np.ndarray]:
        """x and y of all its fixations on an image of this shape, those outside included."""
        height, width = map(int, shape)
        points = self.points[image]
        stated_height, stated_width = self.shapes.get(image, (height, width))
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

    def _on_image(self, image: str, shape: Shape) -> Fixations:
        height, width = map(int, shape)
        x, y = self.mapped(image, shape)
        kept = replace(self.points[image], x=x, y=y, extents=None)
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        if not inside.all():
            kept = kept[inside]
        return Fixations(kept.x, kept.y, kept.observers, (height, width))

    def _refuse_fractions(self, shapes: Mapping[str, Shape]) -> None:
        rectangle = self.options.rectangle(2, 2)
        if rectangle and max(rectangle[2:]) <= 1:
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
        if 2 * outside > total and any(self.points[image].extents is None for image in lost):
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
