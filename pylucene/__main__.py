"""`python -m pylucene` brings the checkout's own `lucene` package and Tika up to date."""

import sys

from pylucene.build import ROOT, build_into
from pylucene.steps import BuildError

try:
    build_into(ROOT / "pylucene/lucene", ROOT)
except BuildError as error:
    sys.exit(f"findwell: {error}")
