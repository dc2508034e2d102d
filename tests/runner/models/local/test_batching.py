import asyncio
import threading
from contextlib import aclosing

import anyio
import pytest

from runner.models.local.batching import Batcher, Generation
from runner.models.local.in_process import Generated

pytestmark = pytest.mark.anyio


def same_temperature(batch):
    return len({job.temperature for job in batch}) == 1


def echo(batch):
    for job in batch:
        job.answer(Generated(job.prompt, ended=True))


async def test_waiting_jobs_share_batches_as_far_as_they_may():
    batches, begun, release = [], threading.Event(), threading.Event()

    def run(batch):
        begun.set()
        release.wait()
        batches.append([job.prompt[0] for job in batch])
        echo(batch)

    async with aclosing(Batcher(run, same_temperature, size=3)) as batcher:
        tasks = [asyncio.create_task(batcher.submit(Generation([0], 1, 0)))]
        await anyio.to_thread.run_sync(begun.wait)
        tasks += [asyncio.create_task(batcher.submit(Generation([n], 1, 0.5 if n == 2 else 0))) for n in range(1, 7)]
        await anyio.wait_all_tasks_blocked()
        tasks.pop(3).cancel()
        await anyio.wait_all_tasks_blocked()
        release.set()
        assert [made.tokens[0] for made in await asyncio.gather(*tasks)] == [0, 1, 2, 4, 5, 6]
    assert batches == [[0], [1, 4, 5], [2], [6]]


@pytest.mark.parametrize(
    ("failing", "kind"), [(lambda batch: 1 / 0, ZeroDivisionError), (lambda batch: 0, RuntimeError)]
)
async def test_a_batch_that_fails_or_answers_nobody_costs_only_its_own_jobs(failing, kind):
    runs = iter([failing, echo])
    async with aclosing(Batcher(lambda batch: next(runs)(batch), same_temperature, size=1)) as batcher:
        with pytest.raises(kind):
            await batcher.submit(Generation([1], 1, 0))
        assert (await batcher.submit(Generation([2], 1, 0))).tokens == [2]
