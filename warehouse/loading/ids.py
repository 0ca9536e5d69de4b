"""One spelling for each id, so that sources match."""

import re

import pyarrow as pa
import pyarrow.compute as pc

EXPONENT = re.compile(r"(\d)(?:[.,](\d+))?e\+(\d+)")
# 1,001 and 1.000.001 have thousands separators. 1.001 may be an id of its own.
GROUPED = r"^\d{1,3}(([,'\s]\d{3})+|(\.\d{3}){2,})$"


def id_keys(ids: pa.Array) -> pa.Array:
    """`NL.IMBAG.Pand.0503…`, `0503…`, `503…` and `503….0` give one key.

    NULL where a spreadsheet rounded the id, as in 5.031E+14: it could match the wrong building.
    """
    if pc.all(pc.ascii_is_decimal(ids)).as_py():  # the usual case, in a tenth of the time
        keys = pc.ascii_ltrim(ids, "0")
        return pc.if_else(pc.equal(keys, ""), "0", keys)
    keys = pc.utf8_lower(pc.utf8_normalize(ids, "NFKC"))
    for pattern, replacement in (
        (r"\p{Cf}", ""),  # unseen marks, as pasted from a web page
        (r"""^(?:'(.+)|="(.+)")$""", r"\1\2"),  # the two ways to keep a cell as text
        (r"^nl\.imbag\.pand\.", ""),
        (r"^(\d+)[.,](?:00?|0{4,})$", r"\1"),
    ):
        keys = pc.replace_substring_regex(keys, pattern, replacement)
    grouped = pc.match_substring_regex(keys, GROUPED)
    if pc.any(grouped).as_py():
        keys = pc.if_else(grouped, pc.replace_substring_regex(keys, r"\D", ""), keys)
    if pc.any(pc.match_substring(keys, "e+")).as_py():
        keys = pa.array([key and _without_exponent(key) for key in keys.to_pylist()], pa.string())
    return pc.replace_substring_regex(keys, r"^0+(\d+)$", r"\1")


def _without_exponent(key: str) -> str | None:
    match = EXPONENT.fullmatch(key)
    if not match:
        return key
    digits = match[1] + (match[2] or "")
    return digits if len(digits) == int(match[3]) + 1 else None
