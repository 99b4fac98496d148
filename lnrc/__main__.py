"""`python -m lnrc` is the `lnrc` command."""

from lnrc.cli.main import main

main()
