import sys

from weaklabel.cli import main

sys.exit(main())
