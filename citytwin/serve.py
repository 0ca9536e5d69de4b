"""Run the dashboard in this process, for this computer only."""

import os
import socket
from contextlib import suppress
from pathlib import Path

from warehouse.connection import Busy, connect_read_only
from warehouse.errors import CitytwinError

HOST = "127.0.0.1"
PAGES = Path(__file__).parent.parent / "dashboard"  # by path: imports run the other way


def serve(path: Path, port: int, basemap: bool) -> None:
    """Serve until interrupted."""
    _require_free(port)
    with suppress(Busy):  # the pages wait for a build, but not for a file that is no warehouse
        connect_read_only(path, wait=0).close()

    from streamlit import config, net_util
    from streamlit.web import bootstrap

    # Settings meant for the user's own apps could publish this one, or fetch fonts online.
    for name in [name for name in os.environ if name.startswith("STREAMLIT_")]:
        del os.environ[name]
    config.get_config_files = lambda file_name: [str(PAGES / file_name)]
    # To judge a request from another origin, Streamlit would ask the internet for our address.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]

    options = {"server_address": HOST, "server_port": port}
    bootstrap.load_config_options(options)
    print(f"{path.name} is at http://{HOST}:{port}. Stop with Ctrl+C.", flush=True)
    arguments = [str(path), "basemap" if basemap else "offline"]
    bootstrap.run(str(PAGES / "app.py"), False, arguments, options)


def _require_free(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise CitytwinError(
            f"Port {port} cannot be used ({os.strerror(error.errno or 0)}). Stop the program "
            f"that has it, or choose another, such as --port {8502 if port == 8501 else 8501}."
        ) from error
