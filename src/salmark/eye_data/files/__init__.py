"""Eye fixations, from the files of eye trackers and public data sets to points on images.

Reading takes two steps, because most files do not state the size of their images: `read_fixations`
gives a `Recording`, and `Recording.place` lays it on images of known size.
"""

from salmark.eye_data.files.options import FixationOptions
from salmark.eye_data.files.points import Fixations
from salmark.eye_data.files.reading import read_fixations
from salmark.eye_data.files.recording import Placed, Recording

__all__ = ["FixationOptions", "Fixations", "Placed", "Recording", "read_fixations"]
