from bench.workloads.events import EVENTS
from bench.workloads.nested import NESTED
from bench.workloads.ssb import SSB
from bench.workloads.star import STAR
from bench.workloads.variety import VARIETY
from bench.workloads.windows import WINDOWS

WORKLOADS = {workload.name: workload for workload in (EVENTS, SSB, STAR, WINDOWS, NESTED, VARIETY)}
