"""SQLite as the independent engine, with the few functions that it lacks."""

import functools
import sqlite3
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from differential.tables import load_into_sqlite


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

    def finalize(self):
        return self.value


def open_reference(tables, legacy):
    database = sqlite3.connect(":memory:")
    database.execute("PRAGMA case_sensitive_like = ON")
    database.create_function("calendar_floor", 3, calendar_floor, deterministic=True)
    database.create_aggregate("value_at_highest", 2, ValueAtHighest)
    for table in tables:
        load_into_sqlite(database, table, legacy)
    return database
