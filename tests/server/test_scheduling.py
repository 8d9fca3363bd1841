"""Cheap work goes ahead of costly work, and none starves."""

import asyncio
import itertools

from support import message, sample

from spamsvm.mail.message import Message
from spamsvm.server import queues, scheduler


def tick_on_each_look(monkeypatch, clock):
    monkeypatch.setattr(queues.time, clock, itertools.count(1).__next__)


def test_the_cheapest_and_the_oldest_share_the_time(monkeypatch):
    waiting = queues.CheapestFirst()
    for effort in (9, 8, 7, 3, 2, 1):
        waiting.add(effort, effort)
    tick_on_each_look(monkeypatch, "monotonic")
    assert [waiting.pop() for _ in range(6)] == [9, 1, 2, 8, 3, 7] and not waiting


def test_parts_and_foreign_bytes_count_for_more_than_plain_text():
    plain = scheduler.effort_of(sample("ham", 0) * 8)
    assert plain < scheduler.effort_of(message(b"\xbd" * 1000))
    assert plain < scheduler.effort_of(message(b"--b\n\n" * 10))


def test_a_pasted_file_waits_among_the_slow_mail_and_the_word_begin_does_not():
    assert scheduler._has_slow_part(Message(message("See this.\nbegin 644 offer.pdf\n")))
    assert not scheduler._has_slow_part(Message(message("We begin at nine.\n")))


def submitted_at_once(do_all, efforts):
    async def run():
        slices = queues.TimeSlices(do_all, batch_effort=10)
        outcomes = [slices.submit(each, each) for each in efforts]
        return await asyncio.gather(*outcomes, return_exceptions=True)

    return asyncio.run(run())


def test_cheap_work_overtakes_and_shares_a_batch(monkeypatch):
    batches, efforts = [], [9] * 20 + [2, 3]
    tick_on_each_look(monkeypatch, "perf_counter")
    monkeypatch.setattr(queues.time, "monotonic", lambda: 0)
    assert submitted_at_once(lambda some: batches.append(some) or some, efforts) == efforts
    assert batches == [[2, 3], *[[9]] * 20]


def test_a_failure_in_a_batch_costs_only_its_own_work():
    first, failed, last = submitted_at_once(lambda some: [6 // each for each in some], [2, 0, 3])
    assert (first, type(failed), last) == (3, ZeroDivisionError, 2)
