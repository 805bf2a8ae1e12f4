"""An event loop whose clock jumps to its next timer, and the limits that real networks set."""

import asyncio
import selectors
from collections import Counter, deque
from types import SimpleNamespace

import pytest

EPOCH = 1_800_000_000.0


class _Jumping(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "everything waits, and nothing will wake it"
        self.now += timeout
        return []


def simulate(scenario, *modules):
    """Run `scenario(clock)`, with that clock in place of `time` in the modules."""
    selector = _Jumping()
    loop = asyncio.SelectorEventLoop(selector)
    loop.time = lambda: selector.now
    clock = SimpleNamespace(monotonic=loop.time, time=lambda: EPOCH + selector.now)
    with pytest.MonkeyPatch.context() as patch, asyncio.Runner(loop_factory=lambda: loop) as runner:
        for module in modules:
            patch.setattr(module, "time", clock)
        return runner.run(scenario(clock))


async def as_the_loop_does(count, is_crowded, work):
    """Start `work(number)` in groups while there is room, and gather what each gives."""
    tasks = []
    while len(tasks) < count:
        if not is_crowded():
            numbers = range(len(tasks), min(len(tasks) + 96, count))
            tasks += [asyncio.create_task(work(number)) for number in numbers]
        await asyncio.sleep(0.125)
    return await asyncio.gather(*tasks)


def bucket(rate, burst=None):
    tokens, last = burst or rate, 0.0

    def allows(now):
        nonlocal tokens, last
        tokens, last = min(burst or rate, tokens + (now - last) * rate), now
        allowed = tokens >= 1
        tokens -= allowed
        return allowed

    return allows


def fixed_window(most, seconds):
    used = Counter()

    def allows(now):
        used[now // seconds] += 1
        return used[now // seconds] <= most

    return allows


def sliding_second(most):
    """What it refuses counts too."""
    recent = deque()

    def allows(now):
        while recent and recent[0] <= now - 1:
            recent.popleft()
        recent.append(now)
        return len(recent) <= most

    return allows


def unlimited(now):
    return True
