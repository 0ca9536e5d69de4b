"""In CSV, text that a spreadsheet would run is marked with a leading apostrophe."""

import re

# Text that has such a mark of its own gets another, so that taking one away is always right.
FORMULA = r"^'*([ \t\r\n\f]*[-=+@]|[\t\r])"


def marked(text: str) -> str:
    return "'" + text if re.match(FORMULA, text) else text


def unmarked(text: str) -> str:
    return text[1:] if text[:1] == "'" and re.match(FORMULA, text) else text
