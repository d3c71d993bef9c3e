"""A picture that a tool wrote. Its bytes are a model's, so only kinds that cannot run are shown."""

from base64 import b64encode

# Not SVG, which is markup.
PICTURES = {b"\x89PNG\r\n\x1a\n": "image/png", b"\xff\xd8\xff": "image/jpeg"}


def picture(data: bytes) -> str:
    """Return a data: address if the bytes begin as a PNG or a JPEG does, and else ""."""
    kind = next((kind for signature, kind in PICTURES.items() if data.startswith(signature)), None)
    return f"data:{kind};base64,{b64encode(data).decode()}" if kind else ""
