"""How many compilers a container can run at once."""

import math

from gdbproof.support.files import GIB
from gdbproof.support.machine import Machine

MEMORY_PER_JOB = GIB

# cgroup v2's files, then v1's. grep names the file of each line, and passes over those that are missing.
_LIMITS = """
echo "cores:$(nproc)"
grep MemAvailable /proc/meminfo
cd /sys/fs/cgroup && grep -sH . cpu.max memory.max \
    cpu/cpu.cfs_quota_us cpu/cpu.cfs_period_us memory/memory.limit_in_bytes
"""


def job_count(machine: Machine) -> int:
    return jobs_within(machine.run(["sh", "-c", _LIMITS]).output)


def jobs_within(limits: str) -> int:
    numbers = {
        name: [int(word) for word in value.split() if word.isdecimal()]
        for name, _, value in (line.partition(":") for line in limits.splitlines())
    }
    allowed = [*numbers["cores"], *(kib * 1024 // MEMORY_PER_JOB for kib in numbers.get("MemAvailable", []))]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        allowed += [size // MEMORY_PER_JOB for size in numbers.get(name, [])]
    v1_share = numbers.get("cpu/cpu.cfs_quota_us", []) + numbers.get("cpu/cpu.cfs_period_us", [])
    match numbers.get("cpu.max", v1_share):
        case [quota, period]:
            allowed.append(math.ceil(quota / period))
    return max(1, min(allowed))
