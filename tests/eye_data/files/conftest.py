import pytest

from salmark.eye_data.files import FixationOptions, read_fixations


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="fixations.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def read():
    """Read and place a location, giving the (x, y) pairs by image and all the notes as one text."""

    def read_points(location, size=(800, 600), **options):
        recording = read_fixations(location, FixationOptions(**options))
        placed = recording.place({image: recording.shapes.get(image, size[::-1]) for image in recording.images})
        pairs = {
            image: list(zip(kept.x.tolist(), kept.y.tolist(), strict=True)) for image, kept in placed.fixations.items()
        }
        return pairs, " ".join(recording.notes + placed.notes)

    return read_points
