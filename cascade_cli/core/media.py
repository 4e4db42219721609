"""Files that come in place of a web page."""

import re

_OTHER_TYPE = re.compile(r"\s*((?:image|audio|video|font)/[\w.+-]+|application/(?:pdf|zip))", re.IGNORECASE)
_SIGNATURES = {
    b"%PDF-": "application/pdf",
    b"\x89PNG": "image/png",
    b"\xff\xd8\xff": "image/jpeg",
    b"GIF8": "image/gif",
    b"RIFF": "an image or a recording",
    b"PK\x03\x04": "application/zip",
}


def why_no_page(content_type: str | None, body: bytes) -> str | None:
    """A PDF or an image, by its declared type or, since servers mislabel them, its first bytes."""
    declared = _OTHER_TYPE.match(content_type or "")
    sniffed = (kind for signature, kind in _SIGNATURES.items() if body.startswith(signature))
    kind = declared[1] if declared else next(sniffed, None)
    return f"this is {kind}, not a web page" if kind else None
