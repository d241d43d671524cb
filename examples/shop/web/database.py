"""Just enough of Redis's protocol for the shop, so that its image needs no library."""

import os
import socket
from urllib.parse import unquote, urlsplit


def call(*words: str) -> str:
    """Run one command, and return its answer as text. A missing value is empty."""
    url = urlsplit(os.environ["DATABASE_URL"])
    with socket.create_connection((url.hostname, url.port or 6379), timeout=2) as connection:
        stream = connection.makefile("rwb")
        answer = ""
        for command in (("AUTH", unquote(url.password or "")), words):
            parts = [word.encode() for word in command]
            stream.write(b"*%d\r\n" % len(parts) + b"".join(b"$%d\r\n%s\r\n" % (len(part), part) for part in parts))
            stream.flush()
            line = stream.readline().decode().rstrip()
            if not line or line.startswith("-"):
                raise OSError(f"the database refused {command[0]}: {line[1:]}")
            answer = line[1:]
            if line.startswith("$"):
                answer = "" if answer == "-1" else stream.read(int(answer) + 2).decode()[:-2]
        return answer
