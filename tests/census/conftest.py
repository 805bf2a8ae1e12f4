import pytest

from tests.census.services import Collecting


@pytest.fixture
def collect(web, settings):
    return Collecting(web, settings)
