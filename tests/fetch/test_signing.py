import json
import re
import shutil
import subprocess
from base64 import b64decode, urlsafe_b64decode
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.crawl.shop import products
from tests.loopback import Reply

pytest.importorskip("http_message_signatures", reason="needs the sign extra")

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from cascade_cli.fetch.signing import read_key, signature_headers

# The published test key of RFC 9421, B.1.4.
SECRET = "MC4CAQAwBQYDK2VwBCIEIJ+DYvh6SEqVTm50DFtMDoQikTmiCqirVv9mWG9qfSnF"
PEM = f"-----BEGIN PRIVATE KEY-----\n{SECRET}\n-----END PRIVATE KEY-----\n"


@pytest.fixture
def key(tmp_path):
    (tmp_path / "key.pem").write_text(PEM.replace("\n", "\r\n"), encoding="utf-16")
    return tmp_path / "key.pem"


def test_the_vector_of_rfc_9421(key):
    base = (
        '"date": Tue, 20 Apr 2021 02:07:55 GMT\n"@method": POST\n"@path": /foo\n"@authority": example.com\n'
        '"content-type": application/json\n"content-length": 18\n"@signature-params": ("date" "@method" "@path" '
        '"@authority" "content-type" "content-length");created=1618884473;keyid="test-key-ed25519"'
    )
    b26 = "wqcAqbmYJ2ji2glfAMaRy4gruYYnx2nEFN2HN6jrnDnQCK1u02Gb04v9EDgwUPiu4A0w6vuQv5lIp5WPpBKRCw=="
    assert read_key(key)[0].sign(base.encode()) == b64decode(b26)


@pytest.mark.parametrize(
    ("label", "seconds", "nonce", "signature"),
    [
        (
            "",
            3600,
            "e8N7S2MFd/qrd6T2R3tdfAuuANngKI7LFtKYI/vowzk4lAZYadIX6wW25MwG7DCT9RUKAJ0qVkU0mEeLElW1qg==",
            "jdq0SqOwHdyHr9+r5jw3iYZH6aNGKijYp/EstF4RQTQdi5N5YYKrD+mCT1HA1nZDsi6nJKuHxUi/5Syp3rLWBA==",
        ),
        (
            "agent2=",
            3153600000,
            "n9p433xm+NJ3ph3upfBIGmsuwHw387YV7Q/F+6BSpGCVjYCqQw6rznNA8PVVLySrAWsv0hQtFioQb6E1YsauiA==",
            "RdNFx5Bj6au3YgAMQL/RzmUlZE8QZLIaXGRpw985hWnwPfMxT228NMk6ehRS1PSl4e8PhbNZACSanGdhEwYCCg==",
        ),
    ],
)
def test_the_vectors_of_the_draft(key, label, seconds, nonce, signature):
    headers = signature_headers(
        key,
        f'{label}"https://signature-agent.test"',
        "POST",
        "https://example.com/foo",
        created=datetime.fromtimestamp(1735689600, UTC),
        lifetime=timedelta(seconds=seconds),
        nonce=nonce,
    )
    assert headers["signature"].endswith(f"=:{signature}:")


@pytest.mark.skipif(not (shutil.which("openssl") and shutil.which("sh")), reason="the manual uses openssl")
def test_a_shop_verifies_each_hop_by_the_directory_that_the_manual_makes(crawl, serve, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "fetching.md").read_text()
    subprocess.run(["sh", "-ec", re.search(r"openssl genpkey[^`]+", manual)[0]], cwd=tmp_path, check=True)
    (jwk,) = json.loads((tmp_path / "directory.json").read_text())["keys"]
    public = Ed25519PublicKey.from_public_bytes(urlsafe_b64decode(jwk["x"] + "="))

    def verifying(asked):
        sent = asked.headers
        parameters = sent["Signature-Input"].removeprefix("sig1=")
        lines = {"@authority": sent["Host"], "signature-agent": '"https://bot.example"'}
        base = "\n".join(
            f'"{name}": {value}' for name, value in (lines | {"@signature-params": parameters}).items()
        )
        public.verify(b64decode(sent["Signature"].split(":")[1]), base.encode())
        assert f'keyid="{jwk["kid"]}"' in parameters and 'tag="web-bot-auth"' in parameters
        return Reply("", 302, {"Location": f"{other.url}/p/2"}) if asked.path == "/moved" else products(asked)

    shop, other = serve(verifying), serve(verifying)
    options = ("--sign-key=key.pem", "--signature-agent=https://bot.example", "--store=pages")
    assert crawl([f"{shop.url}/p/1", f"{shop.url}/moved"], *options) == [1.5, 2.5]
    assert len({asked.headers["Signature"] for asked in shop.log + other.log}) == 5
    secret = (tmp_path / "key.pem").read_text().split("\n")[1]
    assert secret not in crawl.said
    assert not any(secret.encode() in file.read_bytes() for file in (tmp_path / "pages").iterdir())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--sign-key=key.pem"], "go together"),
        (["--sign-key=cut.pem", "--signature-agent=https://bot.example"], "openssl genpkey"),
        ([f"--sign-key={PEM}", "--signature-agent=https://bot.example"], "not the key"),
        (["--sign-key=key.pem", "--signature-agent=bot.example"], "such as https://"),
    ],
)
def test_a_slip_is_named_and_the_key_is_not_repeated(cascade, key, options, words):
    key.with_name("cut.pem").write_text(PEM[:-30])
    said = cascade("crawl", "-", *options, status=2).stderr
    assert words in said and SECRET[:30] not in said
