"""The examples in the core's docstrings hold."""

import doctest
import pkgutil
from importlib import import_module

from cascade_cli import core


def test_the_examples_in_docstrings():
    modules = (
        import_module(found.name) for found in pkgutil.walk_packages(core.__path__, f"{core.__name__}.")
    )
    results = [doctest.testmod(module) for module in modules]
    assert sum(result.failed for result in results) == 0 < sum(result.attempted for result in results)
