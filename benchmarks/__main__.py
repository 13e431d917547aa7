import importlib
import os
import sys

from benchmarks import scoreboard

SUITES = ("rules", "difficulty", "window", "commands", "throughput", "million", "soak")

for name in [name for name in os.environ if name.startswith(("STRATA_", "EVENT_")) and "_TEST_" not in name]:
    del os.environ[name]
if unknown := set(sys.argv[1:]) - set(SUITES):
    sys.exit(f"There is no suite {unknown.pop()}: choose from {', '.join(SUITES)}.")
for suite in sys.argv[1:] or SUITES:
    print(f"\n{suite}", flush=True)
    importlib.import_module(f"benchmarks.{suite}").run()
sys.exit(f"\nMissed: {'; '.join(scoreboard.missed)}" if scoreboard.missed else 0)
