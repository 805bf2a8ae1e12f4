import pytest

from tests.fleet.harness import Fleet


@pytest.fixture
def fleet(web, redis, postgres, cli):
    with postgres.database() as url:
        yield Fleet(cli, web, redis, url)
