import json
import re
import subprocess

import pytest

from observatory.runtime.settings import known_settings
from tests.deploy.stack import REQUIRED, compose_config
from tests.harness import ROOT
from tests.services import program


def resolved(folder, **settings):
    done = compose_config(folder, REQUIRED | settings)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compose")
    return resolved(folder, OBSERVATORY_WEBHOOK_SECRET="for-the-webhook")["services"]


@pytest.mark.parametrize("missing", REQUIRED)
def test_nothing_starts_without_a_contact_and_each_password(tmp_path, missing):
    done = compose_config(tmp_path, {k: v for k, v in REQUIRED.items() if k != missing})
    assert done.returncode != 0
    assert missing in done.stderr


def test_ports_are_published_on_loopback_only(services):
    published = [port for service in services.values() for port in service.get("ports", ())]
    assert {port.get("host_ip") for port in published} == {"127.0.0.1"}


def test_every_service_is_health_checked_and_restarted(services):
    for service in services.values():
        assert service["healthcheck"]["test"][0] == "CMD"
        assert service["restart"] == "unless-stopped"


def test_a_worker_is_given_no_password_but_that_of_redis(services):
    given = json.dumps(services["worker"])
    assert "for-the-webhook" not in given
    assert [name for name, value in REQUIRED.items() if value in given] == [
        "OBSERVATORY_CONTACT",
        "REDIS_PASSWORD",
    ]


def test_any_setting_in_the_env_file_reaches_the_observatorys_services(tmp_path):
    services = resolved(tmp_path, OBSERVATORY_TIMEOUT="7", WORKERS="5")["services"]
    assert services["worker"]["scale"] == 5
    for name in ("scheduler", "worker", "site"):
        assert services[name]["environment"]["OBSERVATORY_TIMEOUT"] == "7"


def test_every_mounted_configuration_exists(services):
    for service in services.values():
        for volume in service.get("volumes", ()):
            _, inside, path = volume["source"].partition("/deploy/")
            assert not inside or (ROOT / "deploy" / path).is_dir()


@pytest.mark.parametrize("webhook", ["", "http://127.0.0.1/hook?a=b&c=d,e#f"])
def test_alertmanager_accepts_its_configuration_with_or_without_a_webhook(tmp_path, webhook):
    content = resolved(tmp_path, ALERT_WEBHOOK_URL=webhook)["configs"]["alertmanager"]["content"]
    (tmp_path / "alertmanager.yml").write_text(content)
    subprocess.run([program("amtool"), "check-config", tmp_path / "alertmanager.yml"], check=True)
    assert (f'url: "{webhook}"' in content) == bool(webhook)


def test_the_image_does_not_run_as_root():
    last_stage = (ROOT / "deploy/Dockerfile").read_text().rpartition("\nFROM ")[2]
    (user,) = [line.split()[1] for line in last_stage.splitlines() if line.startswith("USER ")]
    assert int(user) > 0


def test_every_setting_in_the_example_exists():
    named = re.findall(r"OBSERVATORY_\w+", (ROOT / ".env.example").read_text())
    assert set(named) <= set(known_settings())
