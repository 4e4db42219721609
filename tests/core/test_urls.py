from hypothesis import given, settings
from hypothesis import strategies as st

from cascade_cli.core.urls import host_of, joined, web_address

PIECES = [*"/?#;.a:@ \t\u00a0é[", "//", "..", "/p", "/p", "=1", ":99999", "www."]
BASES = ["https://shop.example/a/b?c#d", "HTTP://me@Shop.example:81", "https:", "", "ftp://shop.example/"]


@settings(max_examples=500)
@given(
    st.sampled_from(BASES),
    st.sampled_from(["/", "/p", "https://cdn.example/", "http://cdn.example", "http://", ""]),
    st.lists(st.sampled_from(PIECES), max_size=4),
)
def test_a_plain_link_resolves_as_any_other_does(base, start, pieces):
    link = start + "".join(pieces)
    assert web_address(base, link) == (joined(base, link) if host_of(joined(base, link)) else None)
