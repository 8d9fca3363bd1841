"""Cheap work goes ahead of costly work, and none starves."""

import asyncio
import itertools

from support import message, sample

from spamsvm.server import scheduler


def tick_on_each_look(monkeypatch, clock):
    monkeypatch.setattr(scheduler.time, clock, itertools.count(1).__next__)


def test_the_cheapest_and_the_oldest_share_the_time(monkeypatch):
    waiting = scheduler.CheapestFirst()
    for effort in (9, 8, 7, 3, 2, 1):
        waiting.add(effort, effort)
    tick_on_each_look(monkeypatch, "monotonic")
    assert [waiting.pop() for _ in range(6)] == [9, 1, 2, 8, 3, 7] and not waiting


def test_parts_and_foreign_bytes_count_for_more_than_plain_text():
    plain = scheduler.effort_of(sample("ham", 0) * 8)
    assert plain < scheduler.effort_of(message(b"\xbd" * 1000))
    assert plain < scheduler.effort_of(message(b"--b\n\n" * 10))


def test_once_the_slice_is_used_up_cheap_work_overtakes(monkeypatch):
    here, done = scheduler.TimeSlices(), []

    async def all_at_once():
        efforts = [9] * 20 + [1]
        await asyncio.gather(*(here.call(each, lambda e=each: done.append(e)) for each in efforts))

    tick_on_each_look(monkeypatch, "perf_counter")
    asyncio.run(all_at_once())
    assert len(done) == 21 and done.index(1) <= 2
