"""The web application: the page, its files and its routes."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing
from importlib.resources import files

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from vmt_explorer.content.pager import Pager
from vmt_explorer.serving.console import Console
from vmt_explorer.serving.findings import FreezeSearch
from vmt_explorer.serving.guard import Guard, refusal
from vmt_explorer.serving.routes import Routes
from vmt_explorer.shell import FONTS, document, web_files
from vmt_recorder.errors import RecordingError

_SCRIPT = "text/javascript"


def create_app(pager: Pager, token: str) -> FastAPI:
    """The explorer of a run, which answers only requests that have `token`."""
    search, console = FreezeSearch(pager), Console(pager.run)

    @asynccontextmanager
    async def searching(_: FastAPI) -> AsyncIterator[None]:
        with search, closing(console):
            yield

    app = FastAPI(openapi_url=None, lifespan=searching)
    app.state.console = console
    app.middleware("http")(Guard(token))
    app.include_router(Routes(pager, search, console).router())
    for error in (RecordingError, HTTPException, RequestValidationError):
        app.add_exception_handler(error, _explain)
    _add_front_end(app, pager.run.title)
    return app


def _add_front_end(app: FastAPI, title: str) -> None:
    """Each file has a route of its own, so that nothing in an address ever becomes a path."""

    def add(address: str, media_type: str, read: Callable[[], bytes]) -> None:
        app.add_route(address, lambda _: Response(read(), media_type=media_type))

    fonts = "".join(
        f'@font-face{{font-family:"Fira Sans";font-weight:{w};src:url(/web/font-{w}.ttf)}}'
        for w in FONTS
    )
    script = '<script type="module" src="/web/served.js"></script>'
    add("/", "text/html", document(title, head=f"<style>{fonts}</style>", scripts=script).encode)
    for name, text in web_files(".js").items():
        add(f"/web/{name}", _SCRIPT, text.encode)
    for weight, path in FONTS.items():
        add(f"/web/font-{weight}.ttf", "font/ttf", path.read_bytes)
    add("/web/plotly.js", _SCRIPT, _plotly)


def _plotly() -> bytes:
    return (files("plotly") / "package_data" / "plotly.min.js").read_bytes()


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return refusal(400, f"{first['loc'][-1]}: {first['msg']}.")
    return refusal(400, str(error))
