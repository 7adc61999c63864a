"""The explorer's FastAPI application: the page, its static files and its JSON routes."""

from collections.abc import Callable

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from vmt_explorer.content.pager import FramePager
from vmt_explorer.front_end import FONTS, build_stylesheet, read_web_files, render_page
from vmt_explorer.serving.guard import AccessGuard, error_response
from vmt_explorer.serving.routes import ApiRoutes
from vmt_recorder.errors import RecordingError


def create_app(pager: FramePager, token: str) -> FastAPI:
    """Create the explorer's application for one run. Every request must carry `token`."""
    routes = ApiRoutes(pager)
    app = FastAPI(openapi_url=None, lifespan=routes.lifespan)
    app.state.console = routes.console
    app.middleware("http")(AccessGuard(token))
    app.include_router(routes.build_router())
    for error in (RecordingError, HTTPException, RequestValidationError):
        app.add_exception_handler(error, _exception_to_response)
    _add_front_end(app, pager.run.title)
    return app


def _add_front_end(app: FastAPI, title: str) -> None:
    """Add one route for each static file, so that no part of a URL is ever used as a file path."""

    def add(url: str, media_type: str, read: Callable[[], bytes]) -> None:
        app.add_route(url, lambda _: Response(read(), media_type=media_type))

    fonts = "".join(
        f'@font-face{{font-family:"Fira Sans";font-weight:{w};src:url(/web/font-{w}.ttf)}}'
        for w in FONTS
    )
    head = '<link rel="stylesheet" href="/web/style.css">'
    script = '<script type="module" src="/web/served.js"></script>'
    add("/", "text/html", render_page(title, head=head, scripts=script).encode)
    add("/web/style.css", "text/css", (fonts + build_stylesheet()).encode)
    for name, text in read_web_files(".js").items():
        add(f"/web/{name}", "text/javascript", text.encode)
    for weight, path in FONTS.items():
        add(f"/web/font-{weight}.ttf", "font/ttf", path.read_bytes)


def _exception_to_response(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return error_response(error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return error_response(400, f"{first['loc'][-1]}: {first['msg']}.")
    return error_response(400, str(error))
