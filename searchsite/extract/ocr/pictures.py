"""A page of a picture file, as OCR wants it: upright, grey and large enough."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, ImageOps

from searchsite.extract import UnreadableError
from searchsite.extract.files import damaged
from searchsite.reasons import Reason

OPENED = ("PNG", "JPEG", "TIFF", "WEBP", "GIF", "BMP", "JPEG2000")  # for some others, Pillow would start a program
SMALL = 1500  # pixels along the longer side: the letters of a screenshot are too small as they are


def count_pages(body: bytes) -> int:
    """The frames of an animation are no pages."""
    with _opened(body) as picture:
        return getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1


def picture_of(body: bytes, number: int, max_pixels: int) -> Image.Image:
    with _opened(body) as file:
        file.seek(number)
        across, down = (float(each) or 1 for each in file.info.get("dpi", (1, 1)))
        picture = ImageOps.exif_transpose(file)
        if picture.mode.startswith("I;16"):
            picture = picture.convert("I").point(lambda value: value / 256)
        if picture.has_transparency_data:
            picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
        width, height = picture.width, picture.height * (across / down if 1 < across / down < 3 else 1)  # as of a fax
        scale = min(2 if max(width, height) < SMALL else 1, (max_pixels / (width * height)) ** 0.5)
        return picture.convert("L").resize((round(width * scale) or 1, round(height * scale) or 1))


@contextmanager
def _opened(body: bytes) -> Iterator[Image.Image]:
    try:
        with Image.open(io.BytesIO(body), formats=OPENED) as picture:
            yield picture
    except Image.DecompressionBombError:
        raise UnreadableError("too large: it has too many pixels", Reason.TOO_LARGE) from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError):
        raise damaged() from None
