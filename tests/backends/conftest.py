import pytest

from tame3d.backends.http.client import transport
from tests.backends.http.scripted import ScriptedServer


@pytest.fixture
def serve():
    """Starts a scripted server, which is closed after the test."""
    servers = []

    def start(*script):
        servers.append(ScriptedServer(*script))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture(autouse=True)
def _no_back_off(monkeypatch):
    monkeypatch.setattr(transport, "BACK_OFF", lambda state: 0.0)
