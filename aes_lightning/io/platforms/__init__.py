"""What is known of each learning platform: its tables, and its downloads of submissions.

Every pattern must match the whole of its text.
"""

import re

NOTHING = "(?!)"


def matches(pattern: str, text: str) -> bool:
    return re.fullmatch(pattern, text, re.IGNORECASE | re.DOTALL) is not None
