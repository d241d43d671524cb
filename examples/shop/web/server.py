"""The shop's one page."""

import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from database import call

GREETING = "Welcome to the shop"


def page() -> str:
    payments = "sandbox" if os.environ["PAYMENTS_KEY"] == "sandbox" else "live"
    return (
        f"{GREETING} in {os.environ['ENVIRONMENT']}\n"
        f"stock: {call('GET', 'stock')}, priced in {os.environ['CURRENCY']}\n"
        f"visits: {call('INCR', 'visits')}\n"
        f"payments: {payments}\n"
    )


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        try:
            if self.path == "/ready":  # once the migration has run
                status, text = (200, "ready") if call("GET", "schema") else (503, "not migrated")
            else:
                status, text = 200, page()
        except OSError as error:
            status, text = 503, str(error)
        self.send_response(status)
        self.send_header("Content-Type", "text/plain; charset=utf-8")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        if self.path != "/ready":
            print(self.command, self.path, code)


print("listening on 8080")
ThreadingHTTPServer(("", 8080), Handler).serve_forever()
