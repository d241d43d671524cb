"""Bring the database to the newest schema. Argo CD runs this at each sync."""

import time

from database import call

STEPS = [
    ("SET", "stock", "12"),
    ("SET", "visits", "0"),
]


def schema() -> int:
    """Return how many steps have been done, once the database answers."""
    deadline = time.monotonic() + 120
    while True:
        try:
            return int(call("GET", "schema") or 0)
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)


done = schema()
for number, step in enumerate(STEPS[done:], done + 1):
    call(*step)
    call("SET", "schema", str(number))
print(f"the schema is at {len(STEPS)}, from {done}")
