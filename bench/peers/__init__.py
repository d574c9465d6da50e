"""The programs that manychain is compared with. Each runs alone, from the bench folder: python -m peers.NAME --help."""

import os

CORES = len(os.sched_getaffinity(0))
