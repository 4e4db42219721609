from dataclasses import replace
from decimal import Decimal

import pytest

from cascade_cli.core.record import Meta, Provenance, Record
from cascade_cli.core.verifier import Verifier, contradiction, difference

SURE, UNSURE = (Provenance("visible", "p", (), confidence) for confidence in (0.95, 0.3))
PAGE = Record(
    url="https://shop.example/pan",
    name="Pan",
    price=Decimal(5),
    currency="EUR",
    availability="preorder",
    source="visible",
    confidence=0.95,
    meta=Meta(fields={"price": SURE, "availability": SURE, "currency": UNSURE}),
)


def test_a_source_serves_after_three_agreements_and_then_one_record_in_n_is_due():
    verifier, due = Verifier(every=5), []
    for number in range(1, 15):
        if verifier.is_due({"on sale"} if number in (10, 11) else ()):
            due.append(number)
            assert verifier.note(None)
    assert due == [1, 2, 3, 8, 10]


def test_one_disagreement_withdraws_a_source_for_good():
    verifier = Verifier()
    assert not verifier.note(difference(replace(PAGE, price=Decimal(4)), PAGE))
    assert not verifier.note(None)
    assert str(verifier.disagreement) == "it gives price 4 where https://shop.example/pan shows 5"


@pytest.mark.parametrize(
    ("changes", "differs", "contradicts"),
    [
        ({"confidence": 0.5, "meta": Meta()}, None, None),
        ({"name": "Pot"}, "name", None),
        ({"price": None}, "price", "price"),
        ({"availability": "in_stock"}, "availability", "availability"),
        ({"availability": None}, "availability", None),
        ({"currency": "GBP"}, "currency", None),
    ],
)
def test_what_counts_as_a_disagreement(changes, differs, contradicts):
    found = (compare(replace(PAGE, **changes), PAGE) for compare in (difference, contradiction))
    assert [each and each.field for each in found] == [differs, contradicts]


def test_confidence_grows_with_the_agreements_and_with_their_share():
    verifier = Verifier()
    assert verifier.confidence(0.9, 1000) == 0.9
    for _ in range(12):
        verifier.note(None)
    assert 0.9 < verifier.confidence(0.9, 1000) < verifier.confidence(0.9, 20) < 1
