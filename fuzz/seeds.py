"""Where each target starts: small valid inputs, and the words that a mutation may put in."""

import json
from pathlib import Path

ROOT = Path(__file__).parent.parent
_FORMATS = {
    "flight": ("flight",),
    "devalue": ("devalue",),
    "turbo-stream": ("turbo2", "turbo3"),
    "literals": ("uneval", "nuxt2"),
}
_OFFER = {"@type": "Offer", "@id": "#o", "price": "19.99", "priceCurrency": "EUR", "availability": "InStock"}
_PRODUCT = {
    "@type": "Product",
    "name": "Milk Pan",
    "brand": {"name": "Marlow"},
    "aggregateRating": {"ratingValue": 9, "bestRating": 10, "reviewCount": 3},
    "additionalProperty": [{"name": "Volume", "value": 1, "unitText": "l"}],
    "offers": [_OFFER, {"priceSpecification": [{"price": 5, "priceType": "ListPrice"}], "sku": "4001"}],
}
_STATE = {
    "title": "Milk Pan",
    "options": ["Size"],
    "prices": {"price": {"centAmount": 1999, "fractionDigits": 2}, "divisor": 100},
    "variants": [
        {"id": 4001, "option1": "S", "price": 1999, "stock": 2},
        {"id": 4002, "salePrice": "9,50 €"},
    ],
}
_CACHE = {"ROOT_QUERY": {"product(1)": {"__ref": "P:1"}}, "P:1": _STATE}
_LOCATORS = {
    "name": {"xpath": "//h1", "regex": "(.+)"},
    "price": {"blob": "state", "path": "a[0].b", "scale": 100, "decimal": ","},
    "sku": {"css": "table > tr:nth-child(2)", "label": "UPC", "attr": "id", "all": True},
    "currency": {"value": "EUR"},
}
_TEMPLATE = {
    "name": "a",
    "when": ".b",
    "fields": _LOCATORS,
    "extra": {"c": "a[b='c']"},
    "unverified": ["price"],
}
_REQUEST = {"name": "h1", "request": {"url": "https://shop.example/{handle}.js", "headers": {"Accept": "a"}}}
_OWN = {
    "literals": [
        json.dumps({"product": _STATE}),
        json.dumps(_CACHE),
        "JSON.parse('{\"a\":1}');x={a:/b/,c:`d`}",
    ],
    "json-ld": [
        json.dumps(_PRODUCT),
        json.dumps(
            {"@graph": [{"@type": "ProductGroup", "name": "Milk Pan", "hasVariant": [_PRODUCT, _PRODUCT]}]}
        ),
        json.dumps([_PRODUCT | {"offers": {"@id": "#o"}}, _OFFER | {"itemOffered": {"@type": "Product"}}]),
    ],
    "prices": [
        "1.299,00 €",
        "was $24.99 now $19.99",
        "1'299.50",
        "1,29,999",
        "1万2,000円",
        "19€99",
        "4.5/5",
        "27.4K",
    ],
    "lists": [
        '# a\nhttps://shop.example/1\r\nshop.example/2 # b\n{"url": "https://shop.example/3", "file": "list.txt"}\n',
        'Prices\nname;url\n"a\nb";https://shop.example/1\nc;shop.example:8080/2\n',
        "sku\turl\n1\thttp://[::1]/é\n",
    ],
    "maps": [json.dumps({"format": 1, "host": "a.example", "templates": [_TEMPLATE]}), json.dumps(_REQUEST)],
}
WORDS = [
    *(
        "null",
        "true",
        "0",
        "-1",
        "-7",
        "1",
        "2",
        "1e400",
        "1e-400",
        "0.001",
        "9" * 25,
        "9" * 5000,
        "[]",
        "{}",
        "[[]]",
    ),
    *(
        "[{}]",
        '{"a":[1]}',
        '""',
        '"\\ud83c"',
        '"\\u0000"',
        '"$0"',
        '"$Q1"',
        '"$1:0"',
        '"²"',
        '"٣"',
        "@0",
        '"_own"',
    ),
    *(
        '"product"',
        '"variants"',
        '"offers"',
        '"price"',
        '"name"',
        '"@id"',
        '"@type"',
        '"@graph"',
        '"isVariantOf"',
    ),
]


def seeds_of(target: str) -> list[bytes]:
    lines = (ROOT / "tests/core/embedded/encoded.jsonl").read_text(encoding="utf-8").split("\n")
    encoded = [json.loads(line)["encoded"] for line in lines if line]
    texts = [each[name] for each in encoded for name in _FORMATS.get(target, ()) if name in each]
    return [text.replace("Marlow Enamel ", "").encode() for text in (*texts, *_OWN.get(target, ()))]
