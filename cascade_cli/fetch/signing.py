"""Web Bot Auth: RFC 9421 signatures, by which a shop can tell who is asking."""

import hashlib
import re
import secrets
from base64 import b64encode, urlsafe_b64encode
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from types import SimpleNamespace

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from http_message_signatures import HTTPMessageSigner, algorithms

from cascade_cli.core.bom import text_in

LIFETIME = timedelta(minutes=5)
MAX_KEY_BYTES = 16 << 10

_SIGNER = HTTPMessageSigner(signature_algorithm=algorithms.ED25519)


@cache
def read_key(path: Path) -> tuple[Ed25519PrivateKey, str]:
    """Return the key and its id, which is its JWK thumbprint (RFC 8037, A.3). Settings hold only the path."""
    with path.open("rb") as file:
        pem = text_in(file.read(MAX_KEY_BYTES), "replace").encode()
    try:
        key = load_pem_private_key(pem, password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise ValueError(
            f"{path} is not an Ed25519 private key in PEM, with no password. "
            "Make one with: openssl genpkey -algorithm ed25519 -out key.pem"
        )
    jwk = f'{{"crv":"Ed25519","kty":"OKP","x":"{_base64url(key.public_key().public_bytes_raw())}"}}'
    return key, _base64url(hashlib.sha256(jwk.encode()).digest())


def signature_headers(
    key_file: Path,
    agent: str,
    method: str,
    url: str,
    *,
    created: datetime | None = None,
    lifetime: timedelta = LIFETIME,
    nonce: str | None = None,
) -> dict[str, str]:
    """Return the three headers that sign one request. `agent` is the value of `Signature-Agent`."""
    key, key_id = read_key(key_file)
    member = re.match(r"([\w-]+)=", agent)
    created = created or datetime.now(UTC)
    message = SimpleNamespace(method=method, url=url, headers={"Signature-Agent": agent})
    prepared = _SIGNER.prepare(
        message,
        key_id=key_id,
        created=created,
        expires=created + lifetime,
        nonce=nonce or b64encode(secrets.token_bytes(64)).decode(),
        label=member[1] if member else "sig1",
        tag="web-bot-auth",
        covered_component_ids=(
            "@authority",
            f'"signature-agent";key="{member[1]}"' if member else "signature-agent",
        ),
    )
    _SIGNER.apply(message, prepared, key.sign(prepared.signature_base))
    return {name.lower(): value for name, value in message.headers.items()}


def _base64url(data: bytes) -> str:
    return urlsafe_b64encode(data).decode().rstrip("=")
