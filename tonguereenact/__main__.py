import sys

from tonguereenact.cli import main

sys.exit(main())
