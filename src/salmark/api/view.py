"""The report in a browser, with every image."""

import logging
import os
import sys
import threading
import webbrowser
from typing import Any, Self

import waitress
import waitress.wasyncore

from salmark.api.options import EvaluateOptions
from salmark.api.public import defaults_of, public
from salmark.api.results import Results
from salmark.api.saved_runs import load
from salmark.core.options import Location
from salmark.errors import SalmarkError
from salmark.report.figures.files import drawing_files
from salmark.report.scores.gallery import Gallery
from salmark.report.serving import Application
from salmark.report.viewing import Viewing

_THREADS = 4


class View:
    """A server at `url` that runs in the background until it is closed, or Python ends."""

    def __init__(self, application: Application, port: int) -> None:
        # Requests queue whenever an image opens, which is no cause for a warning.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._sockets: dict[int, Any] = {}
        try:
            self._server: Any = waitress.create_server(
                application, self._sockets, host="127.0.0.1", port=port, threads=_THREADS, asyncore_loop_timeout=1
            )
        except (OSError, OverflowError, ValueError) as error:
            raise SalmarkError(f"Cannot listen on port {port} ({error}). Choose another with --port.") from error
        self._base = f"http://127.0.0.1:{self._server.effective_port}"
        self.url = f"{self._base}/{application.token}/"
        self.problems = application.viewing.problems
        """Inputs that have moved."""
        self._thread = threading.Thread(target=self._server.run, daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Return when the server has stopped."""
        # On Windows an endless wait would not hear Ctrl-C.
        while self._thread.is_alive():
            self._thread.join(0.5)

    def close(self) -> None:
        """Stop the server."""
        # Waitress has no public way to stop. Its loop ends with its last socket, and only that loop may close them.
        if self._thread.is_alive():
            self._server.task_dispatcher.shutdown()
            self._server.trigger.pull_trigger(lambda: waitress.wasyncore.close_all(self._sockets))
            self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"salmark is showing the run at {self.url}"


@public
def view(run: Results | Location, *, port: int = 0, no_browser: bool = False) -> View:
    """Serve a run's page on this machine, with pictures of every image. The result's `url` is its address.

    Parameters
    ----------
    run
        Results, or the folder of a saved run whose inputs are still in place.
    port
        By default, any free one.
    no_browser
        Do not open a browser.
    """
    document = (run if isinstance(run, Results) else load(run))._document
    shown = document.run
    with drawing_files(shown, document.figures, None, ["svg"], 1) as figure_files:
        drawings = {name: content for (name, _), content in figure_files().items()}
    gallery = Gallery(shown, document.pictures) if shown.datasets else None
    page = document.page(
        gallery, drawings, served_as="" if isinstance(run, Results) else os.fspath(run).replace(os.sep, "/")
    )
    application = Application(page, Viewing(shown, defaults_of(EvaluateOptions)))
    served = View(application, port)
    if not no_browser:
        # A text browser would take over the terminal, and hold this thread.
        has_screen = sys.platform != "linux" or bool({"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys())
        if has_screen:
            threading.Thread(
                target=webbrowser.open, args=[f"{served._base}/{application.launch_token}"], daemon=True
            ).start()
    return served
