"""Lessons that are left as files, by programs that cannot wait for them to be learned.

A file NAME.lesson has a first line such as `spam kim@example.org`, and then the message. It is
removed only once it is in effect, so it outlasts a server that is down or killed.
"""

import asyncio
import os
import stat
from collections import deque
from contextlib import suppress

from spamsvm.errors import SpamSVMError
from spamsvm.server import limits
from spamsvm.server.core import Core, user_in
from spamsvm.server.lessons.request import LessonRequest
from spamsvm.server.log import log, log_message

_SUFFIX, _SET_ASIDE = ".lesson", ".refused"
_LOOK_SECONDS, _RETRY_SECONDS = 0.2, 10
_MOST_AT_ONCE = 1000


def prepare(directory: str) -> None:
    with suppress(OSError):
        os.mkdir(directory, 0o700)
    if not (os.path.isdir(directory) and os.access(directory, os.R_OK | os.W_OK | os.X_OK)):
        raise SpamSVMError(f"cannot use {directory}; give --lesson-spool a directory of your own")


async def watch(core: Core, directory: str) -> None:
    """Learns what is left in the directory, until it is cancelled."""
    while True:
        try:
            has_failed = await _learn_all(core, directory)
        except OSError as error:
            core.metrics.error("spool")
            log(f"cannot use the lessons in {directory}: {error.strerror}")
            has_failed = True
        await asyncio.sleep(_RETRY_SECONDS if has_failed else _LOOK_SECONDS)


async def _learn_all(core: Core, directory: str) -> bool:
    """Returns whether any lesson failed, and so stays for another try."""
    paths, held_back = await asyncio.to_thread(_oldest_first, directory), set[str]()
    while paths:
        batch = await asyncio.to_thread(_next_batch, core, paths, held_back)
        start = asyncio.get_running_loop().time()
        outcomes = await core.teacher.teach_all(list(batch.values()))
        seconds = asyncio.get_running_loop().time() - start
        for (path, request), outcome in zip(batch.items(), outcomes, strict=True):
            if isinstance(outcome, SpamSVMError):
                if request.user not in held_back:
                    core.metrics.error("spool")
                    log(f"lessons wait in {directory} for another try: {outcome}")
                held_back.add(request.user)  # or this one could later undo a newer one
                continue
            with suppress(FileNotFoundError):
                os.unlink(path)
            core.metrics.lesson(request.lesson)
            words = f"SPOOL {request.lesson} {'done' if outcome else 'unchanged'}"
            log_message(words, request.raw, request.user, seconds)
    return bool(held_back)


def _oldest_first(directory: str) -> deque[str]:
    dated = []
    with os.scandir(directory) as entries:
        for entry in entries:
            if entry.name.endswith(_SUFFIX):
                with suppress(FileNotFoundError):
                    dated.append((entry.stat(follow_symlinks=False).st_mtime_ns, entry.path))
    return deque(path for _, path in sorted(dated))


def _next_batch(core: Core, paths: deque[str], held_back: set[str]) -> dict[str, LessonRequest]:
    batch: dict[str, LessonRequest] = {}
    size = 0
    while paths and size < limits.LESSON_BATCH_BYTES and len(batch) < _MOST_AT_ONCE:
        path = paths.popleft()
        try:
            request = _read(core, path)
        except FileNotFoundError:
            continue
        except (OSError, SpamSVMError) as error:
            core.metrics.error("spool")
            log(f"not learned, and renamed to end in {_SET_ASIDE}: {path}: {error}")
            os.replace(path, path + _SET_ASIDE)
            continue
        if request.user not in held_back:
            batch[path] = request
            size += len(request.raw)
    return batch


def _read(core: Core, path: str) -> LessonRequest:
    def carefully(name: str, flags: int) -> int:
        """Others write here, and must not make the server read its own files or wait."""
        return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)

    with open(path, "rb", opener=carefully) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            raise SpamSVMError("it is not a plain file")
        label, _, name = file.readline(limits.HEAD_BYTES).strip().partition(b" ")
        if (size := max(0, status.st_size - file.tell())) > core.limits.message_bytes:
            raise SpamSVMError("the message is over --max-size")
        raw = file.read(size)
    user = core.filter_of([user_in(name)])
    if label not in (b"spam", b"ham") or not raw.strip() or (core.policy.per_user and not user):
        raise SpamSVMError("it needs a first line such as 'spam kim@example.org', and a message")
    if objection := core.access.of_account(status.st_uid).teaching_refusal(user):
        raise SpamSVMError(objection)
    return LessonRequest(label.decode(), user, raw)
