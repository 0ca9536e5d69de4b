import http.client
import os
import socket

import pytest

from citytwin import CitytwinError
from tests.dashboard.driving import Server
from tests.files import write_text


def handshake(server, host, origin):
    """The status with which the server answers a page that opens its WebSocket."""
    headers = {
        "Host": host,
        "Origin": origin,
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
    }
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    connection.request("GET", "/_stcore/stream", headers=headers)
    return connection.getresponse().status


def test_a_taken_port_is_named(street):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(CitytwinError, match=f"Port {port} cannot be used.*--port"):
            street.dashboard(port)


def test_the_users_streamlit_settings_do_not_let_other_sites_in(street, tmp_path):
    (tmp_path / ".streamlit").mkdir()
    write_text(
        tmp_path / ".streamlit/config.toml", '[server]\ncorsAllowedOrigins = ["http://a.test"]'
    )
    loose = {"STREAMLIT_SERVER_ENABLE_CORS": "false", "STREAMLIT_SERVER_ALLOWED_HOSTS": "*"}
    with Server(street.path, cwd=tmp_path, env=os.environ | loose) as server:
        own = f"127.0.0.1:{server.port}"
        assert handshake(server, own, server.url) == 101
        assert handshake(server, own, "http://a.test") == 403
        assert handshake(server, "a.test", "http://a.test") == 403
