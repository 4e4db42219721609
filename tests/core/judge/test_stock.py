"""Stock that is counted, still to come, or only seems so."""

import pytest

from tests.core.invented import NAME, json_ld, outcome_of, product_page, shop_page, told

# What stands by a live button, the markup's availability, and the record's availability and count.
CASES = [
    ("<p>In stock: <b>No</b></p>", None, "out_of_stock", None),
    ("<table><tr><th>Auf Lager</th><td>Nein</td></tr></table>", None, "out_of_stock", None),
    ("<p>In stock: Yes</p><p>Pre-order: No</p>", None, "in_stock", None),
    ("<p>In stock</p><p>No reviews</p>", None, "in_stock", None),
    ("<label>Current Stock: <span>4</span></label>", None, "in_stock", 4),
    ("<dl><dt>Weight</dt><dd>2 kg</dd><dt>Stock</dt><dd>4</dd></dl>", None, "in_stock", 4),
    ("<p>Nur noch <b>3</b> Stück auf Lager</p>", None, "in_stock", 3),
    ('<p class="stock">Only 3 left in stock (more on the way).</p>', None, "in_stock", 3),
    ('<p class="stock">In stock, delivery expected soon</p>', None, "in_stock", None),
    ('<p class="stock">Lieferbar 3 Tage nach Bestellung</p>', None, "in_stock", None),
    ('<label><input type="radio"> XL: cannot be ordered</label>', "InStock", "in_stock", None),
    ("<p>In stock</p><p>Cannot be ordered by phone</p>", "InStock", "in_stock", None),
    ("<p>Cannot be purchased separately</p>", "InStock", "in_stock", None),
    ('<p class="displaynone">Cannot be ordered</p>', "InStock", "in_stock", None),
    ("<p>Expected in stock shortly</p>", "BackOrder", "backorder", None),
    ("<p>Available from 14 March</p>", "InStock", "out_of_stock", None),
    ("<p>Ab 14. März wieder auf Lager</p>", "PreOrder", "preorder", None),
    ("<p>Lieferbar ab 14.03.2031</p>", None, "out_of_stock", None),
    ('<p class="stock">Available from 14 shops</p>', None, "in_stock", None),
    ('<p class="stock">In stock, delivered from 14 March</p>', None, "in_stock", None),
    ("<p>Out of stock</p><p>Quantity</p>", None, "out_of_stock", None),
    ("<select><option>S - Sold out<option>L - Sold out</select>", None, "out_of_stock", None),
    ("<select><option>S - Sold out<option>L</select>", None, "in_stock", None),
    ("<p>Cannot be ordered</p>", "BackOrder", "out_of_stock", None),
    ('<p class="stock">In stock</p>', "BackOrder", "in_stock", None),
    ("<p>Backordered item:</p><p>It ships in May.</p>", None, "backorder", None),
]


@pytest.mark.parametrize(("offer", "stated", "state", "count"), CASES)
def test_stock(offer, stated, state, count):
    head = json_ld(offers={"@type": "Offer", "price": "24.50", "availability": stated})
    record = outcome_of(product_page(f"<p>$24.50</p>{offer}", head=head))
    assert told(record, "availability stock_count") == (state, count)


def test_a_footnote_is_no_stock_line():
    notes = (
        f"<p>{'The values given here are averages of several batches. ' * 2}<br>- means not available.</p>"
    )
    head = json_ld(offers={"@type": "Offer", "price": "24.50", "availability": "InStock"})
    assert (
        outcome_of(shop_page(f"<h1>{NAME}</h1><p>$24.50</p>{notes}", head=head))["availability"] == "in_stock"
    )
