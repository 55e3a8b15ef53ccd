"""SQLite as the independent engine, with the few functions that it lacks.

It is the one that APSW brings: Debian 12's, 3.40, gets some sliding windows and outer joins wrong.
"""

import functools
import itertools
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import apsw

from differential.tables import load_into_sqlite

# About a second's work. SQLite runs some nested subqueries anew for each row, which can take many minutes.
MOST_STEPS = 50_000_000


def calendar_floor(millis, period, zone):
    return None if millis is None else floor_quarter_hour(millis // 900_000, period, zone)


@functools.cache
def floor_quarter_hour(quarter_hours, period, zone):
    time = datetime.fromtimestamp(quarter_hours * 900, ZoneInfo(zone)).replace(
        hour=0, minute=0, second=0, fold=0
    )
    days_back = {"P1D": 0, "P1W": time.weekday(), "P1M": time.day - 1}[period]
    return int((time - timedelta(days=days_back)).timestamp()) * 1000


class ValueAtHighest:
    def __init__(self):
        self.key = self.value = None

    def step(self, value, key):
        if self.key is None or key > self.key:
            self.key, self.value = key, value

    def final(self):
        return self.value


def open_reference(tables, legacy):
    database = apsw.Connection(":memory:")
    database.execute("PRAGMA case_sensitive_like = ON")
    database.create_scalar_function("calendar_floor", calendar_floor, 3, deterministic=True)
    database.create_aggregate_function("value_at_highest", ValueAtHighest, 2)
    with database:
        for table in tables:
            load_into_sqlite(database, table, legacy)
    return database


def answer(database, text):
    """The rows, or None if SQLite needs too many steps. Unlike a time, they are the same in every run."""
    checks = itertools.count(1)
    database.set_progress_handler(lambda: next(checks) >= 100, MOST_STEPS // 100)
    try:
        return database.execute(text).fetchall()
    except apsw.InterruptError:
        return None
