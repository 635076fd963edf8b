"""`python -m eqloop`"""

import sys

from eqloop.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
