"""Bodies decoded within a limit, and known to be whole.

curl can decode them too, but it passes a compressed stream that was cut short as a complete one.
"""

import gzip
import re
import sys
import zlib
from functools import partial
from io import BufferedIOBase, BytesIO
from itertools import islice

import brotli

from cascade_cli.fetch.messages import Failure

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CUT_OFF = Failure("fetch_error", "the body was cut off before its end", transient=True)

_PIECE = 64 << 10
_OPENS_HTML = re.compile(rb"<(?:html|body)[\s>]", re.IGNORECASE)
_CLOSES_HTML = re.compile(rb"</(?:html|body)\s*>", re.IGNORECASE)


def too_large(limit: int) -> Failure:
    return Failure("fetch_error", f"the body is too large: the limit is {limit >> 20} MiB, decoded")


def decoded(body: bytes, encodings: str, limit: int) -> bytes | Failure:
    """Undo a Content-Encoding. Names that mean nothing, such as `utf-8`, are ignored, as browsers do."""
    decoders = [_DECODERS[name] for name in re.findall(r"[\w-]+", encodings.lower()) if name in _DECODERS]
    if len(decoders) > 2:
        return Failure("fetch_error", "the body is compressed more than twice over")
    for decode in reversed(decoders):
        try:
            body = body and decode(body, limit + 1)
        except EOFError:
            return CUT_OFF
        except (OSError, zlib.error, brotli.error, zstd.ZstdError):
            return Failure("fetch_error", f"the body is not valid {encodings[:20]} data", transient=True)
        if len(body) > limit:
            return too_large(limit)
    return body


def stops_midway(body: bytes) -> bool:
    """For a body that only the closing of the connection ended, its own markup is the one witness."""
    return bool(_OPENS_HTML.search(body, 0, 2048)) and not _CLOSES_HTML.search(body)


def _gzip(body: bytes, most: int) -> bytes:
    return _read(gzip.GzipFile(fileobj=BytesIO(body)), most)


def _zstd(body: bytes, most: int) -> bytes:
    return _read(zstd.ZstdFile(BytesIO(body)), most)


def _read(stream: BufferedIOBase, most: int) -> bytes:
    """In pieces, since one `read(most)` sets aside that much memory for the smallest body."""
    return b"".join(islice(iter(partial(stream.read, _PIECE), b""), most // _PIECE + 1))


def _deflate(body: bytes, most: int) -> bytes:
    has_header = body[0] & 0x0F == zlib.DEFLATED  # some servers leave it out
    stream = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    data = stream.decompress(body, most)
    if not stream.eof and len(data) < most:
        raise EOFError
    return data


def _brotli(body: bytes, most: int) -> bytes:
    stream = brotli.Decompressor()
    data: bytes = stream.process(body, output_buffer_limit=most)
    if not stream.is_finished() and len(data) < most:
        raise EOFError
    return data


_DECODERS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}
