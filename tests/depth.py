"""For tests that have a quick form, and a complete one that `make test-long` runs."""

import pytest

DEPTHS = [pytest.param(False, id="quick"), pytest.param(True, id="all", marks=pytest.mark.slow)]
both_depths = pytest.mark.parametrize("complete", DEPTHS)


def cases(items, complete, rng, *, sample=1):
    """All of `items`, or the first, the last and a few others."""
    items = list(items)
    if complete or len(items) <= sample + 2:
        return items
    return [items[0], *rng.sample(items[1:-1], sample), items[-1]]
