"""The sync hook of the DecoratorController "profiles": it says what a namespace should hold."""

import json
import signal
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

LABEL = "idpbuilder.dev/profile"
NAME = "team"
RBAC = "rbac.authorization.k8s.io"

type Object = dict[str, Any]


def attachments(namespace: Object, settings: dict[str, str]) -> list[Object]:
    """Return a namespace's objects. Metacontroller deletes those of its own that are not among them."""
    if namespace["metadata"]["labels"][LABEL] != "true":
        return []
    metadata = {"name": NAME, "namespace": namespace["metadata"]["name"]}
    hard = {"requests.cpu": settings["cpu"], "requests.memory": settings["memory"], "pods": settings["pods"]}
    return [
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata},
        {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": hard}},
        {
            "apiVersion": f"{RBAC}/v1",
            "kind": "RoleBinding",
            "metadata": metadata,
            "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": settings["role"]},
            "subjects": [{"kind": "ServiceAccount", **metadata}],
        },
    ]


class Hook(BaseHTTPRequestHandler):
    timeout = 10

    def do_GET(self) -> None:
        self.answer(200, {})

    def do_POST(self) -> None:
        try:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            wanted = attachments(request["object"], dict(parse_qsl(urlsplit(self.path).query)))
        except (KeyError, TypeError, ValueError) as error:
            self.answer(400, {"error": f"not a sync request for a profile: {error!r}"})
        else:
            self.answer(200, {"attachments": wanted})

    def answer(self, status: int, value: Object) -> None:
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Log nothing: Metacontroller reports a call that failed."""


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # process 1 has no default action
    ThreadingHTTPServer(("", 8080), Hook).serve_forever()
