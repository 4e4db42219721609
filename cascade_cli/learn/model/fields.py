"""The fields, in the words that a model is given."""

from cascade_cli.core.maps import field_of
from cascade_cli.core.record import EXTRA

NOT_TEXT = frozenset({"image", "description", "specs", "spec_table", "breadcrumb"})
"""Fields that one line of a prompt cannot show."""
DESCRIPTIONS = {
    "name": "its name or title",
    "price": "the price that a shopper pays now for this product",
    "regular_price": "this product's price before the sale",
    "currency": "the price's currency",
    "availability": "whether the product is in stock",
    "stock_count": "how many are left in stock",
    "sku": "the shop's SKU, item number or product code",
    "gtin": "the barcode: GTIN, EAN, UPC or ISBN",
    "mpn": "the manufacturer's part or model number",
    "brand": "the brand or manufacturer",
    "rating": "the average star rating",
    "review_count": "the number of reviews",
    "category": "the product's category, from the breadcrumb",
}


def described(field: str, description: str | None) -> str:
    return description or DESCRIPTIONS.get(field_of(field)) or field.removeprefix(EXTRA).replace("_", " ")
