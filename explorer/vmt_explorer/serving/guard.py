"""Keeping other web sites away from a server that has no password."""

import re
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import JSONResponse

_OWN_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_HEADERS = {
    # Plotly writes its own style sheets.
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'unsafe-inline'; img-src 'self' data: blob:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # The next run is served at the same address.
    "Cache-Control": "no-store",
}


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
    # Listening on loopback is not enough: a site can point its own name at 127.0.0.1.
    host = request.headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        return refusal(403, "The explorer answers only at 127.0.0.1 and localhost.")
    if request.headers.get("origin") not in (None, f"http://{host}"):
        return refusal(403, "The explorer answers only its own page.")
    response = await proceed(request)
    response.headers.update(_HEADERS)
    return response
