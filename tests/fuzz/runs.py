"""How long to fuzz. A run whose length is given also holds each call to a second of CPU time."""

import os

THOROUGH = "FUZZ_RUNS" in os.environ
RUNS = int(os.environ.get("FUZZ_RUNS", "2000"))
SEED = int(os.environ.get("FUZZ_SEED", "0"))
CPU_SECONDS = 1
