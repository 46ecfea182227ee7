"""The same as `tonguereenact build-engines`."""

import sys

from tonguereenact.cli import main

if __name__ == "__main__":
    sys.exit(main(["build-engines", *sys.argv[1:]]))
