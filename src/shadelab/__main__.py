"""`python -m shadelab`."""

import sys

from shadelab.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
