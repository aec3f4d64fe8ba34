import sys

from dinocards._cli import main

sys.exit(main())
