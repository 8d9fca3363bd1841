import tempfile
from pathlib import Path

import pytest
from server.harness import Server


@pytest.fixture
def socket_path():
    with tempfile.TemporaryDirectory() as folder:  # pytest's can be too long for a socket's name
        yield Path(folder) / "socket"


@pytest.fixture
def serve(own_model, socket_path, tmp_path):
    """Starts servers on `own_model`, by default at `socket_path`."""
    servers = []

    def start(*arguments, model=own_model):
        place = [] if {"--port", "--socket"} & set(arguments) else ["--socket", socket_path]
        log_path = tmp_path / f"log{len(servers)}"
        servers.append(Server(log_path, ["serve", "--model", model, *place, *arguments]))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
        assert "Traceback" not in server.log


@pytest.fixture
def server(serve):
    return serve("--allow-tell")
