"""JavaScript read as data, and never run."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade_cli.core.embedded.literals import Malformed, Parser

SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(-(10**15), 10**15)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=12
)


def as_source(value):
    """As a minifier writes it, and JSON would not."""
    if isinstance(value, dict):
        names = (key if key.isascii() and key.isidentifier() else as_source(key) for key in value)
        return (
            "{"
            + "".join(
                f"{name}:/*}}*/{as_source(each)}," for name, each in zip(names, value.values(), strict=True)
            )
            + "}"
        )
    if isinstance(value, list):
        return "[ " + ", // ]\n".join(map(as_source, value)) + "]"
    if isinstance(value, str):
        return "'" + json.dumps(value)[1:-1].replace("'", "\\x27") + "'"
    return "void 0" if value is None else f"!{int(not value)}" if isinstance(value, bool) else repr(value)


@given(VALUES)
def test_any_value_is_read_back_as_json_and_as_source(value):
    for text in (json.dumps([value]), as_source([value])):
        parser = Parser(f"x={text};next()")
        assert (parser.read(2), parser.text[parser.position :]) == ([value], ";next()")


@pytest.mark.parametrize(
    ("source", "value"),
    [
        (".5", 0.5),
        ("0x1F", 31),
        ("12n", 12),
        ("00123", "00123"),
        ("19,99", "19,99"),
        ("'a' + \"b\"", "ab"),
        (r"'\u{1F373} \ud83c\udf73 \xe9 \/'", "🍳 🍳 é /"),
        ("`plain`", "plain"),
        ("new Date('2026-01-01')", "2026-01-01"),
        ("new Map([['a', 1]])", {"a": 1}),
        ("parseFloat('19.99')", "19.99"),
        ("[1,,2]", [1, None, 2]),
        ("{...rest, m() { return 1 }, [k]: 1, short, a: 1}", {"a": 1}),
        ("(function(a,b){a.set('k',b);return [a,a]}(new Map,2))", [{"k": 2}, {"k": 2}]),
        ("(function(a){a.add(1).add(2);return a})(new Set)", [1, 2]),
        # Whatever would have to be run is unknown.
        ("19 * rate", None),
        ("'19' + cents", None),
        ("`${price}`", None),
        ("sale ? 10 : 20", None),
        ("price", None),
        ("convert(19.99)", None),
        ("parseFloat('1999') / 100", None),
        ("function () { return 1 }", None),
        ("() => ({a: 1})", None),
        ("(function(){ fetch('/x'); return 1 }())", None),
        ("/[,}]'/g", None),
        ("1e999", None),
    ],
)
def test_a_field_and_the_one_after_it(source, value):
    assert Parser(f"{{it: {source}, after: 1}}").read(0) == {"it": value, "after": 1}


@pytest.mark.parametrize("source", ["{a: 1", "[1, 2", "{a: [1}", '{"price": 19', "{a: 'cut"])
def test_a_cut_off_value_is_malformed(source):
    with pytest.raises(Malformed):
        Parser(source).read(0)
