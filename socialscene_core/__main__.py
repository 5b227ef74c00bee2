"""`python -m socialscene_core` is the `socialscene` command."""

import sys

from socialscene_core.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
