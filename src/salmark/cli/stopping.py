"""Ctrl-C and SIGTERM end a command promptly and quietly, whatever it is doing."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SECONDS_TO_TIDY = 0.8
_SHOW_CURSOR = b"\x1b[?25h\n"


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """The exit status is 128 plus the signal's number, whichever error a library made of the interruption."""
    received: list[int] = []

    def interrupt(number: int, frame: Any) -> None:
        if not received:
            received.append(number)
            # Python prints, and then drops, an interruption that lands in a callback or a destructor.
            sys.unraisablehook = lambda unraisable: None
            sys.exit(128 + number)

    heeded = [number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, interrupt) for number in heeded}
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.fileno())
    threading.Thread(target=_enforce, args=(reader, writer, heeded), daemon=True).start()

    def restore() -> None:
        signal.set_wakeup_fd(-1)
        for number, handler in handlers.items():
            signal.signal(number, handler)

    if sys.platform != "win32":
        # A model may fork processes of its own, whose signals are not meant for us.
        os.register_at_fork(after_in_child=restore)
    try:
        yield
    finally:
        if received:
            sys.exit(128 + received[0])


def _enforce(reader: socket.socket, writer: socket.socket, heeded: list[signal.Signals]) -> None:
    """Python runs no handler during a long call into compiled code, but it writes the signal's number at once."""
    with reader, writer:
        while (number := reader.recv(1)[0]) not in heeded:
            pass
        time.sleep(_SECONDS_TO_TIDY)
        if os.isatty(2):
            os.write(2, _SHOW_CURSOR)
        os._exit(128 + number)
