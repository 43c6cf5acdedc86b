"""Serving the application, in the background or until the process is told to stop."""

import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread

import uvicorn

from forecaster.errors import ForecasterError
from forecaster.warehouse import Warehouse
from forecaster.web.access import check_address
from forecaster.web.app import create_app
from forecaster.web.lanes import Busy, never

SECONDS_TO_FINISH = 15


def serve(warehouse: Warehouse, host: str = "127.0.0.1", port: int = 8050, busy: Busy = never) -> None:
    """Serve until Ctrl-C or SIGTERM, then return. Requests give way while `busy()`."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), serving(warehouse, host, port, busy) as address:
            print(f"The console is at {address}/", file=sys.stderr, flush=True)
            while True:
                time.sleep(1)
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def serving(
    warehouse: Warehouse, host: str = "127.0.0.1", port: int = 0, busy: Busy = never
) -> Iterator[str]:
    """Serve from a thread while the block runs, and give the address. Port 0 takes any free port."""
    app = create_app(warehouse, check_address(host), busy)
    server = uvicorn.Server(
        uvicorn.Config(app, ws="none", log_level="warning", timeout_graceful_shutdown=SECONDS_TO_FINISH)
    )
    with _listening(host, port) as listener:
        name = f"[{host}]" if ":" in host else host
        address = f"http://{name}:{listener.getsockname()[1]}"
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise ForecasterError(
            f"Could not listen on {host}, port {port}: {error}. Choose another with --host or --port."
        ) from None
    # Connections inherit this. Without it, each answer on a kept connection waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
