import pytest

pytest.register_assert_rewrite("tests.fleet.harness")

from tests.fleet.harness import Fleet  # noqa: E402


@pytest.fixture
def fleet(web, redis, postgres, cli):
    with postgres.database() as url:
        yield Fleet(cli, web, redis, url)
