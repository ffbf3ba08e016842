# What a condition that is false in all 64 lanes costs, in GDB's CPU time, beside a hit that is only counted.
#     hipcc -g -O0 --offload-arch=gfx906 main.hip && gdb -batch -x measure.gdb a.out
set breakpoint pending on
tbreak rounds
run
python
import time

HITS = 300

def seconds_per_hit(condition):
    # Both breakpoints are passed as often. The second ends the run, and its condition is the same in all lanes.
    gdb.execute("delete")
    measured, last = gdb.Breakpoint("7"), gdb.Breakpoint("7")
    measured.condition, measured.ignore_count, last.ignore_count = condition, 2 * HITS, HITS - 1
    started = time.process_time()
    gdb.execute("continue", to_string=True)
    return (time.process_time() - started) / HITS

plain = seconds_per_hit(None)
print(f"plain hit: {1000 * plain:.2f} ms")
for condition in ("item == -1", "threadIdx.x == 64", "out[item] == -1"):
    print(f"{condition}: {seconds_per_hit(condition) / plain:.1f} times")
end
kill
