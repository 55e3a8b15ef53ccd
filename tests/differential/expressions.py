"""Random expressions, each written once for Henge and once for SQLite.

For the legacy null mode the SQLite text spells the rules out: no result is null, and '' counts as null
wherever a function asks.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from differential.tables import DEFAULTS, HOUR_MS, START_MS, TAGS

VALUE_KINDS = ["long", "long", "string", "string", "real", "time", "fraction", "huge", "bool"]
COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">="]
FIXED_PERIODS = {"PT1S": 1000, "PT5M": 300_000, "PT1H": HOUR_MS, "PT6H": 6 * HOUR_MS, "P1D": 24 * HOUR_MS}
ZONES = ["UTC", "America/New_York", "Asia/Kathmandu"]
USUAL_VALUES = {
    "long": [0, 1, 2, 3, -1, 10, 100],
    "huge": [0, 2**53 + 1, 2**63 - 1],
    "real": [0.0, 0.5, -2.0, 7.25],
    "fraction": [0.0, 0.1, 12.34],
    "string": ["", "Lima", "a", "w1", "yes"],
    "time": [START_MS + hours * HOUR_MS for hours in [0, 24, 53, 72, 23 * 24]],
    "bool": [0, 1],
}

# The kind of the result, the text for Henge, that for SQLite if it differs, and the kinds of the arguments.
FUNCTIONS = [
    ("long", "({} + {})", None, "long", "long"),
    ("long", "({} - {})", None, "long", "long"),
    ("long", "({} * 3)", None, "long"),
    ("long", "(- {})", None, "long"),
    ("long", "({} / 7)", None, "long"),
    ("long", "MOD({}, 5)", "({} % 5)", "long"),
    ("long", "MOD({}, 1000)", "({} % 1000)", "huge"),
    ("long", "CASE WHEN {1} <> 0 THEN {0} / {1} ELSE -1 END", None, "long", "long"),
    ("long", "ABS({})", None, "long"),
    ("long", "BITWISE_AND({}, 6)", "({} & 6)", "long"),
    ("long", "CAST({} AS BIGINT)", None, "real"),
    ("long", "CAST({} AS BIGINT)", None, "bool"),
    ("long", "LENGTH({})", None, "string"),
    ("long", "STRPOS({}, 'a')", "instr({}, 'a')", "string"),
    ("long", "EXTRACT(HOUR FROM {})", "(({} % 86400000 + 86400000) % 86400000 / 3600000)", "time"),
    ("long", "TIME_EXTRACT({}, 'DAY')", "(strftime('%d', {} / 1000.0, 'unixepoch') + 0)", "time"),
    ("real", "({} + {})", None, "real", "real"),
    ("real", "({} - {})", None, "real", "long"),
    ("real", "({} * -1.5)", None, "real"),
    ("real", "({} / 4.0)", None, "long"),
    ("real", "ABS({})", None, "real"),
    ("real", "CAST({} AS DOUBLE)", None, "long"),
    ("fraction", "({} * 1.1)", None, "fraction"),
    ("huge", "({} / 3)", None, "huge"),
    ("string", "({} || {})", None, "string", "string"),
    ("string", "UPPER({})", None, "string"),
    ("string", "LOWER({})", None, "string"),
    ("string", "TRIM({})", None, "string"),
    ("string", "LEFT({}, 2)", "substr({}, 1, 2)", "string"),
    ("string", "SUBSTRING({}, 2, 3)", "nullif(substr({}, 2, 3), '')", "string"),
    ("string", "REPLACE({}, 'i', 'ee')", None, "string"),
    ("string", "CAST({} AS VARCHAR)", None, "long"),
    ("time", "({} + INTERVAL '90' MINUTE)", "({} + 5400000)", "time"),
    ("time", "TIME_SHIFT({}, 'P1D', -1)", "({} - 86400000)", "time"),
    ("time", "CAST({} AS TIMESTAMP)", "{}", "time"),
]


@dataclass(frozen=True)
class Term:
    kind: str
    henge: str
    sqlite: str
    samples: tuple = ()  # values that it takes, if known


def term(kind, henge, sqlite, *args):
    """Puts `args` into both patterns. Without a pattern for SQLite, Henge's serves."""
    return Term(
        kind, henge.format(*(a.henge for a in args)), (sqlite or henge).format(*(a.sqlite for a in args))
    )


def joined(terms, separator=", "):
    return Term("", separator.join(t.henge for t in terms), separator.join(t.sqlite for t in terms))


def literal(kind, value):
    if kind == "time":
        time = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=value)
        return Term(kind, f"TIMESTAMP '{time:%Y-%m-%d %H:%M:%S}.{value % 1000:03}'", f"({value})")
    if kind == "string":
        text = "'" + str(value).replace("'", "''") + "'"
        return Term(kind, text, text)
    if kind == "bool":
        return Term(kind, "TRUE" if value else "FALSE", f"({value} + 0)")
    if kind in ("real", "fraction"):
        # SQLite does not always read a decimal as the nearest double, so it gets an exact ratio.
        numerator, denominator = float(value).as_integer_ratio()
        return Term(kind, repr(float(value)), f"({numerator} * 1.0 / {denominator})")
    return Term(kind, str(value), f"({value})")


class Expressions:
    """Makes expressions over `columns`, a list of Terms."""

    def __init__(self, random, legacy, columns):
        self.random, self.legacy, self.columns = random, legacy, columns

    def result(self, value):
        if not self.legacy:
            return value
        return Term(value.kind, value.henge, f"coalesce({value.sqlite}, {DEFAULTS[value.kind]!r})")

    def nullable(self, value):
        if self.legacy and value.kind == "string":
            return Term(value.kind, value.henge, f"nullif({value.sqlite}, '')")
        return value

    def constant(self, like):
        """A value that `like` takes, or one just beside it."""
        random = self.random
        value = random.choice(
            like.samples if like.samples and random.random() < 0.8 else USUAL_VALUES[like.kind]
        )
        if like.kind in ("long", "time") and random.random() < 0.2:
            value += random.choice([-1, 1])
        return literal(like.kind, value)

    def column(self, kind=None):
        fitting = [c for c in self.columns if c.kind == kind or (not kind and c.kind != "list")]
        return self.random.choice(fitting) if fitting else None

    def operand(self, kind, depth):
        return self.constant(Term(kind, "", "")) if self.random.random() < 0.15 else self.value(kind, depth)

    def value(self, kind=None, depth=2):
        """Never a bare number, which GROUP BY and ORDER BY would take for an ordinal."""
        random = self.random
        if (depth <= 0 or random.random() < 0.55) and (column := self.column(kind)):
            return column
        kind = kind or random.choice(VALUE_KINDS)
        if kind == "bool":
            return self.condition(depth - 1, with_lists=False)
        if depth <= 0:
            constant = self.constant(Term(kind, "", ""))
            return term(kind, "COALESCE({0}, {0})", None, constant)
        if kind == "time" and random.random() < 0.6:
            return self.rounded(self.value(kind, depth - 1))
        if random.random() < 0.3:
            return self.choice(kind, depth - 1)
        _, henge, sqlite, *kinds = random.choice([row for row in FUNCTIONS if row[0] == kind])
        args = [self.value(kinds[0], depth - 1), *(self.operand(k, depth - 1) for k in kinds[1:])]
        return self.result(term(kind, henge, sqlite, *args))

    def rounded(self, time):
        if self.random.random() < 0.35:
            arguments = f"'{self.random.choice(['P1D', 'P1W', 'P1M'])}'", f"'{self.random.choice(ZONES)}'"
            henge = "TIME_FLOOR({{}}, {}, NULL, {})".format(*arguments)
            floor = term("time", henge, "calendar_floor({{}}, {}, {})".format(*arguments), time)
        else:
            period, length = self.random.choice(list(FIXED_PERIODS.items()))
            name, sign = self.random.choice([("TIME_FLOOR", "-")] * 3 + [("TIME_CEIL", "+")])
            remainder = f"(({'-' if sign == '+' else ''}({{0}})) % {length} + {length}) % {length}"
            floor = term("time", f"{name}({{0}}, '{period}')", f"({{0}} {sign} {remainder})", time)
        return Term("time", floor.henge, floor.sqlite, time.samples)

    def choice(self, kind, depth):
        a, b = self.value(kind, depth), self.operand(kind, depth)
        form = self.random.randrange(6)
        if form < 2:
            # Without ELSE it would be a filter inside an aggregate, which the legacy mode tells apart.
            pattern = (
                "CASE WHEN {} THEN {} ELSE {} END" if form or self.legacy else "CASE WHEN {} THEN {} END"
            )
            return term(kind, pattern, None, self.condition(depth, with_lists=False), a, b)
        if form == 2:
            subject = self.value("long", depth)
            return term(
                kind, "CASE {} WHEN {} THEN {} ELSE {} END", None, subject, self.constant(subject), a, b
            )
        henge, sqlite = [
            ("COALESCE({0}, {1})", None),
            ("NULLIF({0}, {1})", None),
            ("GREATEST({0}, {1})", "coalesce(max({0}, {1}), {0}, {1})"),
        ][form - 3]
        return self.result(term(kind, henge, sqlite, self.nullable(a), self.nullable(b)))

    def test(self, subject):
        """A test against constants: the forms that indexes and statistics can answer."""
        random = self.random
        form, negated = random.randrange(10), random.choice(["", "", "NOT "])
        if form == 0:
            return term("bool", f"({{}} IS {negated}NULL)", None, self.nullable(subject))
        if form == 1:
            bounds = self.constant(subject), self.constant(subject)
            return term("bool", f"({{}} {negated}BETWEEN {{}} AND {{}})", None, subject, *bounds)
        if form in (2, 3):
            items = [self.constant(subject) for _ in range(random.choice([1, 2, 3, 8, 40]))]
            items += [Term("", "NULL", "NULL")] * (random.random() < 0.1 and not self.legacy)
            return term("bool", f"({{}} {negated}IN ({{}}))", None, subject, joined(items))
        if form == 4:
            pair = self.nullable(subject), self.nullable(self.constant(subject))
            return term("bool", f"({{}} IS {negated}DISTINCT FROM {{}})", None, *pair)
        if form in (5, 6) and subject.kind == "string":
            pattern = random.choice(
                ["L%", "%a", "%i%", "w1%", "w_", "_", "%", "a!%%", "%1%2%", "Oslo", "서_"]
            )
            return term("bool", f"({{}} {negated}LIKE '{pattern}' ESCAPE '!')", None, subject)
        other = self.constant(subject)
        if subject.kind == "long" and random.random() < 0.15:
            other = term("real", "({} + 0.5)", None, other)
        pair = random.choice([(subject, other)] * 3 + [(other, subject)])
        return term("bool", f"({{}} {random.choice(COMPARISONS)} {{}})", None, *pair)

    def list_test(self, column):
        """It holds for a row if it does for one of its values."""
        a, b = sorted(self.random.sample(TAGS, 2))
        test = self.random.choice(
            [f"= '{a}'", f"IN ('{a}', '{b}')", f"> '{a}'", "LIKE 'a%'", f"BETWEEN '{a}' AND '{b}'"]
        )
        return term("bool", f"({{}} {test})", f"(SELECT max(value {test}) FROM json_each({{}}))", column)

    def condition(self, depth=2, with_lists=True):
        random = self.random
        form = random.random()
        if depth > 0 and form < 0.35:
            parts = [self.condition(depth - 1, with_lists) for _ in range(random.choice([2, 2, 3]))]
            return term("bool", "({})", None, joined(parts, random.choice([" AND ", " OR "])))
        if depth > 0 and form < 0.45:
            pattern = random.choice(
                ["(NOT {})", "(NOT {})", "({} IS TRUE)", "({} IS NOT TRUE)", "({} IS FALSE)"]
            )
            return term("bool", pattern, None, self.condition(depth - 1, with_lists))
        if with_lists and form > 0.95 and (column := self.column("list")):
            return self.list_test(column)
        subject = self.value("time" if form > 0.8 else None, min(depth, 1))
        if random.random() < 0.1:
            return term(
                "bool",
                f"({{}} {random.choice(COMPARISONS)} {{}})",
                None,
                subject,
                self.value(subject.kind, 0),
            )
        return self.test(subject)

    def aggregate(self):
        random = self.random
        name = random.choice(
            ["COUNT(*)", "COUNT", "DISTINCT", "SUM", "SUM", "AVG", "MIN", "MAX", "LATEST_BY"]
        )
        value = self.nullable(self.value(random.choice(["long", "real"]) if name in ("SUM", "AVG") else None))
        serial = next((column for column in self.columns if column.henge == "serial"), None)
        kind = {"COUNT(*)": "long", "COUNT": "long", "DISTINCT": "long", "AVG": "fraction"}.get(
            name, value.kind
        )
        condition = self.condition(1) if random.random() < 0.25 else None
        if name == "LATEST_BY" and serial:
            call = term(
                kind, "LATEST_BY({}, MILLIS_TO_TIMESTAMP(serial))", "value_at_highest({}, serial)", value
            )
        elif name in ("COUNT(*)", "LATEST_BY"):
            call = term("long", "COUNT(*)", None)
        else:
            distinct = name == "DISTINCT" or (name == "SUM" and random.random() < 0.1)
            pattern = f"{name.replace('DISTINCT', 'COUNT')}({'DISTINCT ' * distinct}{{}})"
            if condition and random.random() < 0.4:
                value, condition = term(kind, "CASE WHEN {} THEN {} END", None, condition, value), None
            call = term(kind, pattern, None, value)
        return self.result(
            term(call.kind, "{} FILTER (WHERE {})", None, call, condition) if condition else call
        )
