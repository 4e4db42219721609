"""Which of a product's variants in one crawl is which in the other."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator

from cascade_cli.reports.stored import StoredVariant as Variant

Key = Callable[[Variant], Hashable]


def paired_variants(
    old: list[Variant], new: list[Variant]
) -> Iterator[tuple[str, Variant | None, Variant | None]]:
    """Each variant's name, and the variant before and after; None on the side that lacks it.

    Shops give variants with no SKU of their own the product's, so a SKU that is shared names nothing.
    """
    counts = Counter(variant.sku for variant in old) | Counter(variant.sku for variant in new)

    def own_sku(variant: Variant) -> str | None:
        return variant.sku if counts[variant.sku] == 1 else None

    def name_of(variant: Variant) -> str:
        names = (own_sku(variant), variant.options_in_words, variant.gtin, variant.url, variant.sku)
        return next(filter(None, names), "(unnamed)")

    keys: tuple[Key, ...] = (own_sku, _options, lambda v: v.gtin, lambda v: v.url, _if_nameless)
    for key in keys:
        pairs, old, new = _matched(old, new, key)
        for before, after in pairs:
            if own_sku(before) and own_sku(after) and before.sku != after.sku:
                yield from ((name_of(before), before, None), (name_of(after), None, after))
            else:
                yield name_of(after), before, after
    yield from ((name_of(before), before, None) for before in old)
    yield from ((name_of(after), None, after) for after in new)


def _matched(
    old: list[Variant], new: list[Variant], key: Key
) -> tuple[list[tuple[Variant, Variant]], list[Variant], list[Variant]]:
    """The pairs that have the same key, and the rest of each side. Twins are paired in the order of price."""
    waiting: dict[Hashable, deque[Variant]] = defaultdict(deque)
    for before in sorted(old, key=_by_price):
        waiting[key(before)].append(before)
    pairs, unmatched = [], []
    for after in sorted(new, key=_by_price):
        if (found := key(after)) and waiting[found]:
            pairs.append((waiting[found].popleft(), after))
        else:
            unmatched.append(after)
    return pairs, [before for rest in waiting.values() for before in rest], unmatched


def _by_price(variant: Variant) -> tuple[float, str]:
    return variant.price or 0, variant.availability or ""


def _options(variant: Variant) -> Hashable:
    """The values alone, since a page and its API may call an option by different names."""
    return tuple(sorted(str(value).casefold() for value in variant.options.values()))


def _if_nameless(variant: Variant) -> Hashable:
    return not (variant.options or variant.gtin or variant.url)
