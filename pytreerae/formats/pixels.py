"""Any picture as the 8-bit RGB that shows its content.

Pillow's `convert("RGB")` alone clips deep pixels at 255 and drops transparency, and either can
leave a blank.

A transparent picture is laid on white, or on black if it is drawn in white. One of 16 bits or
floats is scaled to 8.
"""

from __future__ import annotations

import numpy as np
from PIL import Image, ImageStat

from pytreerae.arrays import Array

_LEAST_CONTRAST = 1 / 16  # of the range from black to white
_NEARLY_WHITE = 230


def as_rgb(image: Image.Image) -> Image.Image:
    """The picture in 8-bit RGB, on a plain ground where it is transparent."""
    if image.mode == "F" or image.mode.startswith("I"):
        image = _in_eight_bits(image)
    if image.has_transparency_data:
        image = _on_plain_ground(image.convert("RGBA"))
    return image.convert("RGB")


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Of a grey picture in 16 or 32 bits. NaN, which marks missing data, is black."""
    values = np.asarray(image).astype(np.float64)
    is_clear = values == image.info.get("transparency", np.nan)
    shown = values[np.isfinite(values) & ~is_clear]
    black, white = _black_and_white(shown, is_float=image.mode == "F")
    brightness = np.nan_to_num(np.clip((values - black) / (white - black), 0, 1))
    grey = Image.fromarray(np.rint(255 * brightness).astype(np.uint8))
    if is_clear.any():
        grey.putalpha(Image.fromarray(~is_clear))
    return grey


def _black_and_white(values: Array, is_float: bool) -> tuple[float, float]:
    """The values to show as black and as white.

    They are those of the first usual scale that holds the picture. If there is none, or the
    picture would be nearly blank on it, as one from a 12-bit sensor would, they are its extremes.
    """
    if not values.size:
        return 0, 1
    darkest = float(values.min())
    lightest = float(values.max())
    usual_whites = (1, 255, 65535) if is_float else (255, 65535)
    white = next((white for white in usual_whites if lightest <= white), usual_whites[-1])
    is_held = darkest >= 0 and lightest <= white
    has_contrast = lightest - darkest >= _LEAST_CONTRAST * white
    if darkest == lightest or (is_held and has_contrast):
        return 0, white
    return darkest, lightest


def _on_plain_ground(image: Image.Image) -> Image.Image:
    """On white, as a page shows it, unless what is drawn is itself white: then on black."""
    drawn = ImageStat.Stat(image.convert("L"), mask=image.getchannel("A"))
    is_white = drawn.count[0] > 0 and drawn.mean[0] >= _NEARLY_WHITE
    ground = Image.new("RGBA", image.size, "black" if is_white else "white")
    return Image.alpha_composite(ground, image)
