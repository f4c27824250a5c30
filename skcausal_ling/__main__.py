"""``python -m skcausal_ling`` is the ``skcausal-ling`` command."""

import sys

from skcausal_ling.cli import main

if __name__ == "__main__":
    sys.exit(main())
