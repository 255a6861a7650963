from contextlib import ExitStack, closing
from functools import cache

import pytest
from specimen import Specimen

from pqcore.soc.profiles import PROFILES, Build


@pytest.fixture(scope="session")
def specimens():
    """A function from a `Build` to its `Specimen`."""
    with ExitStack() as running:
        yield cache(lambda build: running.enter_context(closing(Specimen(build))))


@pytest.fixture(params=PROFILES)
def specimen(request, specimens):
    specimen = specimens(Build(request.param))
    specimen.rewind()
    return specimen
