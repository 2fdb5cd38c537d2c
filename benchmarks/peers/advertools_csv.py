"""advertools, to a CSV whose first column is `loc`."""

import logging
import sys

import advertools

logging.disable(logging.INFO)
advertools.sitemap_to_df(sys.argv[1]).to_csv(sys.stdout, index=False)
