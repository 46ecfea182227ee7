"""Where `serve` listens, and the links that it prints."""

import json
import os
import signal
import ssl
import urllib.error
import urllib.request

import psutil
import pytest

from tests.cli.stand_in import started


def fetch(url, token=None, context=None):
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"} if token else {})
    direct = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
    )
    with direct.open(request, timeout=60) as reply:
        return json.load(reply)


def test_by_default_it_listens_on_loopback_alone_and_ends_with_a_report(tmp_path):
    with started("serve", "--port", 0, "--report", tmp_path / "report.json") as serve:
        url = serve.stdout.readline().split()[-1]
        assert url.startswith("http://127.0.0.1:")
        assert [socket.laddr.ip for socket in psutil.Process(serve.pid).net_connections()] == ["127.0.0.1"]
        assert fetch(f"{url}api/state")["size"] == [512, 512]
        serve.send_signal(signal.SIGINT)
        _, errors = serve.communicate(timeout=60)
    assert (serve.returncode, errors) == (0, "")
    assert json.loads((tmp_path / "report.json").read_text())["frames"] == 0


def test_any_other_address_brings_tls_and_a_token(tmp_path):
    environment = os.environ | {"TONGUEREENACT_CACHE": str(tmp_path)}
    with started("serve", "--host", "0.0.0.0", "--port", 0, env=environment) as serve:
        notice, owner, viewer = (serve.stdout.readline() for _ in range(3))
        url, _, token = owner.split()[-1].partition("#token=")
        trust = ssl.create_default_context(cafile=next(tmp_path.glob("*.pem")))
        assert "self-signed" in notice
        assert url.startswith("https://")
        assert viewer.endswith(f"{url}watch#token={fetch(f'{url}api/state', token, trust)['viewer_token']}\n")
        with pytest.raises(urllib.error.HTTPError, match="401"):
            fetch(f"{url}api/state", None, trust)
