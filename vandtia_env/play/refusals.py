"""Refusals that the page can put in its own language."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from vandtia_env.errors import InputError, printable
from vandtia_env.support.user_code import own_traceback


class Refusal(InputError):
    """`kind` is a key of `refusals` in the page's words, and `parts` fill in that sentence."""

    def __init__(self, kind: str, message: str, status: int = 400, **parts: object) -> None:
        super().__init__(message, kind=kind, **parts)
        self.status = status


@contextmanager
def refusing(kind: str) -> Iterator[None]:
    """Give a kind to the mistakes that have none yet."""
    try:
        yield
    except Refusal:
        raise
    except InputError as mistake:
        raise Refusal(kind, str(mistake)) from None


@contextmanager
def blaming(agent: str) -> Iterator[None]:
    """An agent that fails is named to the page, and its traceback goes to the terminal."""
    try:
        yield
    except (Exception, SystemExit) as fault:
        message = f"the agent {agent} failed"
        print(printable(f"error: {message}:\n{own_traceback(fault)}", "\n"), file=sys.stderr)
        raise Refusal("agentFailed", f"{message}; see the terminal", 500, agent=agent) from None
