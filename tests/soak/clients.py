"""The soak test's clients. They share one thread, so that the cores are left to the cluster."""

import asyncio
import collections
import contextlib
import re
import time
from urllib.parse import urlsplit

LENGTH = re.compile(rb"Content-Length: (\d+)")
# Longer than a query's timeout.
ANSWER_SECONDS = 330


class Tally:
    def __init__(self):
        self.seconds = collections.defaultdict(list)  # of the right answers, by the kind of query
        self.others = collections.Counter()
        self.failures = []


class Client:
    """Each public method is one turn of a kind of client."""

    def __init__(self, url, large, changing, tally, chance):
        self.address, self.large, self.changing = urlsplit(url), large, changing
        self.tally, self.chance = tally, chance
        self._reader = self._writer = None

    def hang_up(self):
        if self._writer:
            self._writer.transport.abort()
        self._writer = None

    async def _send(self, question):
        if not self._writer:
            self._reader, self._writer = await asyncio.open_connection(
                self.address.hostname, self.address.port
            )
        self._writer.write(question.request)

    async def _receive(self, pause_seconds):
        head = await self._reader.readuntil(b"\r\n\r\n")
        status = int(head[9:12])
        if length := LENGTH.search(head):
            return status, await self._reader.readexactly(int(length[1]))
        chunks = []
        while size := int(await self._reader.readuntil(b"\r\n"), 16):
            chunks.append((await self._reader.readexactly(size + 2))[:-2])
            await asyncio.sleep(pause_seconds)
        await self._reader.readexactly(2)
        return status, b"".join(chunks)

    async def _ask(self, kind, question, pause_seconds=0):
        start = time.monotonic()
        try:
            await self._send(question)
            async with asyncio.timeout(ANSWER_SECONDS):
                status, body = await self._receive(pause_seconds)
        except (OSError, EOFError) as error:
            self.hang_up()
            self.tally.failures.append(f"{question.body} broke off: {type(error).__name__}")
            return
        seconds = time.monotonic() - start
        if status == 200 and question.is_right(body):
            self.tally.seconds[kind].append(seconds)
        elif status == 429 and kind != "small":
            self.tally.others[f"{kind} got 429"] += 1
            await asyncio.sleep(1)
        else:
            self.tally.failures.append(f"{question.body} gave {status}: {body[:500]!r}")

    async def small(self):
        wants_news = self.chance.random() < 0.5
        await self._ask(
            "small",
            self.changing.question(self.chance) if wants_news else self.chance.choice(self.large.small),
        )

    async def heavy(self):
        await self._ask("heavy", self.chance.choice(self.large.heavy))

    async def slow(self):
        await self._ask("slowly read", self.chance.choice(self.large.exports), self.chance.uniform(0, 0.1))

    async def leaving(self):
        """Hangs up while its query runs, or after the first bytes of the answer."""
        await self._send(self.chance.choice(self.large.heavy + self.large.exports))
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._reader.read(1000), self.chance.uniform(0, 0.5))
        self.hang_up()
        self.tally.others["abandoned"] += 1

    async def keep_going(self, turn, rest_seconds, ended):
        """Between two turns it rests for `rest_seconds` on average."""
        while not ended.is_set():
            await turn(self)
            await asyncio.sleep(self.chance.uniform(0, 2 * rest_seconds))
        self.hang_up()
