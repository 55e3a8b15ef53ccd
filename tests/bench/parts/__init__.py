"""The parts of the benchmark. Each takes the options and an empty folder, and prints its tables."""

from bench.parts.interfaces import interfaces
from bench.parts.lightness import lightness
from bench.parts.limits import limits
from bench.parts.loads import loads
from bench.parts.queries import queries
from bench.parts.scaling import scaling
from bench.parts.shapes import shapes

PARTS = {part.__name__: part for part in (lightness, queries, loads, scaling, shapes, interfaces, limits)}
