"""The programs that manychain is compared with. Each runs alone, from the bench folder: python -m peers.NAME --help."""

import os

CORES = len(os.sched_getaffinity(0))

# JAX reads this once, and some libraries start JAX as they are imported.
os.environ["JAX_NUM_CPU_DEVICES"] = str(CORES)
