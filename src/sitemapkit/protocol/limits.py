"""The limits of the protocol and of Google's extensions."""

MAX_ENTRIES = 50_000
MAX_BYTES = 52_428_800
# The prose says "less than 2,048" and the schema admits 2,048; the stricter one satisfies both.
MAX_URL_LENGTH = 2_047
MAX_INDEXES = 500

MAX_IMAGES = 1_000
MAX_NEWS = 1_000
MAX_VIDEO_TAGS = 32

ROBOTS_BYTES = 512_000
