"""Invented products, as Shopify's and WooCommerce's APIs give them."""


def store_product(slug, price, regular=None, span=None, digits=2, **more):
    prices = {"price": price, "regular_price": regular or price, "sale_price": price, "price_range": span}
    return {
        **{"id": 9, "name": slug.title(), "slug": slug, "sku": slug.upper(), "type": "simple"},
        "permalink": f"https://shop.example/product/{slug}/",
        "prices": prices | {"currency_code": "EUR", "currency_minor_unit": digits},
        **{"price_html": "", "is_purchasable": True, "is_in_stock": True, "is_on_backorder": False},
        **{"low_stock_remaining": None, "add_to_cart": {"minimum": 1, "maximum": 9999, "multiple_of": 1}},
    } | more


def shopify_listed(handle, *prices):
    variants = [
        {
            "id": number,
            "option1": f"No. {number}",
            "price": price,
            "compare_at_price": None,
            "available": True,
        }
        for number, price in enumerate(prices, 1)
    ]
    return {"title": handle.title(), "handle": handle, "options": [{"name": "Size"}], "variants": variants}
