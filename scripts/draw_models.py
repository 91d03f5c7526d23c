"""Draw docs/images/models.jpg: every built-in model's map of a few photos.

The photos are two of the demo's generated scenes, and scikit-image's `coffee` (Rachel Michetti, courtesy of Pikolo
Espresso Bar, CC0).
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from skimage import data

import salmark
from salmark.api.demo_scenes import scene
from salmark.models.built_in import built_in_models

TILE, LABEL, GAP, ACROSS = (176, 132), 20, 4, 6


def main() -> None:
    photos = [scene(0).photo, scene(11).photo, data.coffee()]
    columns = {"photo": photos} | {
        model: [np.rint(255 * salmark.predict(model, photo)).astype(np.uint8) for photo in photos]
        for model in built_in_models()
    }
    width, height = TILE[0] + GAP, TILE[1] + GAP
    band = LABEL + len(photos) * height
    sheet = Image.new("RGB", (ACROSS * width - GAP, -(-len(columns) // ACROSS) * band - GAP), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for place, (name, pictures) in enumerate(columns.items()):
        left, top = place % ACROSS * width, place // ACROSS * band
        pen.text((left + TILE[0] / 2, top + LABEL / 2), name, "black", font, anchor="mm")
        for row, pixels in enumerate(pictures):
            sheet.paste(ImageOps.fit(Image.fromarray(pixels), TILE), (left, top + LABEL + row * height))
    target = Path(__file__).parents[1] / "docs" / "images" / "models.jpg"
    target.parent.mkdir(exist_ok=True)
    sheet.save(target, quality=80, optimize=True)


if __name__ == "__main__":
    main()
