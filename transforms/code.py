"""Tell one version of the methods from another, released or not."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def code_digest() -> str:
    root = Path(__file__).parent.parent
    sources = (
        path
        for package in ("ml", "transforms", "warehouse")
        for path in sorted((root / package).rglob("*"))
        if path.suffix in (".py", ".sql", ".toml")
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
