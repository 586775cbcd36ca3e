#!/usr/bin/env python3
"""`affectboard-admin` for a checkout: it uses the .venv here, and keeps data in .affectboard."""

import os
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent
VENV = CHECKOUT / ".venv"

if __name__ == "__main__":
    if sys.prefix == sys.base_prefix and (VENV / "bin/python").exists():
        os.execv(VENV / "bin/python", [str(VENV / "bin/python"), __file__, *sys.argv[1:]])
    os.environ.setdefault("AFFECTBOARD_HOME", str(CHECKOUT / ".affectboard"))
    try:
        from affectboard.admin_cli import main
    except ModuleNotFoundError:
        sys.exit("Affectboard is not installed yet. Follow step 1 of docs/tutorial.md.")
    main()
