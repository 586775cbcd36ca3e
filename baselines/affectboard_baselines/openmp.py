"""Make torch's threads sleep soon when they wait.

This takes effect only if it is imported before torch.

By default they spin for milliseconds, and one busy process beside them then slows training
severalfold.
"""

import os

os.environ.setdefault("GOMP_SPINCOUNT", "1000")
