"""The application behind `salmark view`. It answers one user on this machine, and only with a run's own pictures."""

import hmac
import json
import re
import secrets
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl

from salmark.errors import SalmarkError
from salmark.report.viewing import Viewing

_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_FACTS = re.compile(r"(image|check)/(\d{1,9})/(\d{1,9})|(doubts)/(\d{1,9})")
_PANE = re.compile(r"pane/(\d{1,9})/(\d{1,9})/(photo|truth|map|errors)(?:/(\d{1,9}))?")
_LARGEST_SIDE = 4096
_HEADERS = [
    ("Cache-Control", "no-store"),
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
    ("X-Frame-Options", "DENY"),
]

Answer = tuple[str, str, bytes]
"""Status, content type and body."""


class Application:
    """The token is part of every path. A cookie would also go to other people's servers on this machine."""

    def __init__(self, page: str, viewing: Viewing) -> None:
        self.page, self.viewing = page.encode("utf-8", "backslashreplace"), viewing
        self.token, self.launch_token = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        """Other users can read a browser's command line, so the address that starts one works only once."""

    def __call__(self, environment: dict[str, Any], start_response: Callable[..., Any]) -> list[bytes]:
        token, slash, rest = environment.get("PATH_INFO", "").removeprefix("/").partition("/")
        headers = list(_HEADERS)
        if not _LOCAL_HOST.fullmatch(environment.get("HTTP_HOST", "")):
            answer = _text("403 Forbidden", "Open this page as 127.0.0.1 or localhost.")
        elif _is_same(token, self.launch_token) or (_is_same(token, self.token) and not slash):
            self.launch_token = secrets.token_urlsafe(24)
            headers.append(("Location", f"/{self.token}/"))
            answer = _text("303 See Other", "")
        elif not _is_same(token, self.token):
            answer = _text("403 Forbidden", "Open the whole address that salmark view printed.")
        else:
            answer = self._answer(rest, dict(parse_qsl(environment.get("QUERY_STRING", ""))))
        status, content_type, body = answer
        start_response(status, [*headers, ("Content-Type", content_type), ("Content-Length", str(len(body)))])
        return [body]

    def _answer(self, path: str, query: dict[str, str]) -> Answer:
        try:
            if not path:
                return "200 OK", "text/html; charset=utf-8", self.page
            if found := _FACTS.fullmatch(path):
                question, *numbers = filter(None, found.groups())
                return _json(getattr(self.viewing, question)(*map(int, numbers)))
            if found := _PANE.fullmatch(path):
                return self._pane(found, query)
        except SalmarkError as error:
            return _json({"problems": [error.in_shell]})
        except (LookupError, TypeError, ValueError):
            pass
        return _text("404 Not Found", "This run has no such picture.")

    def _pane(self, found: re.Match[str], query: dict[str, str]) -> Answer:
        place, row, kind, model = found.groups("0")
        side, threshold = min(max(1, int(query.get("side", 512))), _LARGEST_SIDE), float(query.get("threshold", 0.5))
        left, top, right, bottom = (
            min(max(0.0, float(edge)), 1.0) for edge in query.get("window", "0,0,1,1").split(",")
        )
        if not (left < right and top < bottom):
            raise ValueError("the window is empty")
        picture = self.viewing.pane(int(place), int(row), kind, int(model), side, (left, top, right, bottom), threshold)
        return "200 OK", "image/jpeg" if kind == "photo" else "image/png", picture


def _is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode("utf-8", "replace"), secret.encode())


def _json(facts: dict[str, Any]) -> Answer:
    return "200 OK", "application/json", json.dumps(facts).encode()


def _text(status: str, message: str) -> Answer:
    return status, "text/plain; charset=utf-8", message.encode()
