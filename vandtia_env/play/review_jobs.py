"""The reviews of the browser table. Each is made once, in a thread of its own, and then kept."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, Future

from vandtia_env.envs.replaying import Replay
from vandtia_env.play.review import Review, review

MAX_REVIEWS = 16


class ReviewJob:
    def __init__(self, replay: Replay, seat: int) -> None:
        self.replay = replay
        self.done = self.total = 0
        """Decisions."""
        self.is_wanted = True
        self.result: Future[Review] = Future()
        threading.Thread(target=self._work, args=[seat], daemon=True).start()

    @property
    def has_failed(self) -> bool:
        return self.result.done() and self.result.exception() is not None

    def _work(self, seat: int) -> None:
        try:
            self.result.set_result(review(self.replay, seat, on_progress=self._note))
        except Exception as fault:
            self.result.set_exception(fault)

    def _note(self, done: int, total: int) -> None:
        if not self.is_wanted:
            raise CancelledError
        self.done, self.total = done, total


class ReviewJobs:
    """The one that was asked for longest ago makes way, and stops if it is not done. One that
    has failed is made again."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, ReviewJob] = {}
        self._lock = threading.Lock()

    def find(self, key: Hashable, start: Callable[[], ReviewJob]) -> ReviewJob:
        with self._lock:
            is_kept = key in self._jobs and not self._jobs[key].has_failed
            job = self._jobs[key] = self._jobs.pop(key) if is_kept else start()
            for old in list(self._jobs)[:-MAX_REVIEWS]:
                self._jobs.pop(old).is_wanted = False
        return job
