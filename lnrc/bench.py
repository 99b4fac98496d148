"""`python -m lnrc.bench FILE` is `lnrc bench FILE --language spaces --json`.

For texts that have spaces between their tokens it needs none of Ray, Optuna, NLTK and jieba.
"""

import sys

from lnrc.cli.main import main

if __name__ == "__main__":
    main(["bench", "--language", "spaces", "--json", *sys.argv[1:]])
