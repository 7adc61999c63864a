"""Access control that keeps other web sites and other local users out of the explorer."""

import re
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from vmt_explorer.front_end import csp_hash

_LOOPBACK_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_NO_TOKEN_STYLE = "body{font:17px/1.5 system-ui;max-width:36em;margin:15vh auto;padding:0 1em}"
_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'self'; style-src 'self' {csp_hash(_NO_TOKEN_STYLE)}; img-src 'self' data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # A later explorer may serve a different run at the same URLs.
    "Cache-Control": "no-store",
}
_NO_TOKEN_MESSAGE = (
    "The explorer needs the token that vmt-explorer printed when it last started. Send it as the "
    "parameter token, or in the header “Authorization: Bearer TOKEN”."
)
_NO_TOKEN_PAGE = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="dark light">
<title>Token needed · VMT Playback</title>
<link rel="icon" href="data:,">
<style>{_NO_TOKEN_STYLE}</style>
<h1>This explorer needs its token</h1>
<p>Open the whole address that <code>vmt-explorer</code> printed in its terminal. It ends in
<code>?token=…</code>, and is new each time that the explorer starts.</p>
<p>After that, links without the token work in this browser too, as long as it allows cookies.</p>
"""


def error_response(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


@dataclass(frozen=True, slots=True)
class AccessGuard:
    """Middleware that accepts only requests that name a loopback host and carry the token."""

    token: str

    async def __call__(
        self, request: Request, call_next: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        # Listening on loopback is not enough: a site can point its own name at 127.0.0.1.
        host = request.headers.get("host", "")
        if not _LOOPBACK_HOST.fullmatch(host):
            return error_response(403, "The explorer answers only at 127.0.0.1 and localhost.")
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return error_response(403, "The explorer answers only its own page.")
        # A browser shares cookies among ports. The Host header has the port that the browser sees,
        # which is not the explorer's own when ssh forwards it.
        cookie = f"vmt-token-{host.rpartition(']')[2].partition(':')[2]}"
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        bearer = credentials.strip() if scheme.lower() == "bearer" else ""
        if self._is_token(request.query_params.get("token", "")):
            response = await call_next(request)
            # A strict cookie would be withheld from a link that is followed from another page.
            response.set_cookie(cookie, self.token, httponly=True, samesite="lax")
        elif self._is_token(bearer) or self._is_token(request.cookies.get(cookie, "")):
            response = await call_next(request)
        else:
            response = _missing_token_response(request)
        response.headers.update(_SECURITY_HEADERS)
        return response

    def _is_token(self, given: str) -> bool:
        """Return whether `given` is the access token, comparing them in constant time."""
        return secrets.compare_digest(given.encode(errors="replace"), self.token.encode())


def _missing_token_response(request: Request) -> Response:
    is_page = request.scope["path"] == "/"
    response = (
        HTMLResponse(_NO_TOKEN_PAGE, 401) if is_page else error_response(401, _NO_TOKEN_MESSAGE)
    )
    response.headers["WWW-Authenticate"] = "Bearer"
    return response
