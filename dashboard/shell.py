"""What every page uses: its heading, a cache, and what to say when there is no data."""

import shlex
import sys
from collections.abc import Callable
from functools import lru_cache, partial, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import streamlit as st

from citytwin import Twin
from citytwin.browse.state import filled_tables, stamp

P = ParamSpec("P")
T = TypeVar("T")

WAIT = 0.3  # seconds for a writer to finish, before the page says that it is busy


def warehouse_path() -> Path:
    return Path(sys.argv[1])


def has_basemap() -> bool:
    return sys.argv[2:] == ["basemap"]


def cached(
    read: Callable[Concatenate[Twin, P], T], entries: int = 16
) -> Callable[Concatenate[Twin, P], T]:
    """Keep the results of read(twin, ...) until the warehouse file is written again.

    Use it at module level. Arguments must be hashable. All sessions share the results, so do not
    change them. Reviews arrive without a write to the file: keep them out of it.
    """
    caches: dict[tuple[int, ...], Callable[..., T]] = {}

    @wraps(read)
    def keeping(twin: Twin, /, *args: Any, **named: Any) -> T:
        now = stamp(twin.path)
        if (cache := caches.get(now)) is None:
            caches.clear()
            cache = caches[now] = lru_cache(entries)(partial(read, twin))
        return cache(*args, **named)

    return keeping


_filled_tables = cached(filled_tables)


def has(twin: Twin, *tables: str) -> bool:
    """Whether all these tables exist and have rows."""
    return _filled_tables(twin).issuperset(tables)


def heading(title: str, subtitle: str) -> None:
    st.title(title, anchor=False)
    st.caption(subtitle)


def no_data(twin: Twin, what: str, *commands: str) -> None:
    """Say what is missing, and name the commands that bring it, such as "load DB ifc FILE"."""
    name = shlex.quote(str(twin.path))
    with st.container(border=True):
        st.markdown(f":material/info: **{what}**")
        st.caption("Run this in a terminal. The page then fills by itself.")
        lines = [f"citytwin {command.replace('DB', name, 1)}" for command in commands]
        st.code("\n".join(lines), language=None, wrap_lines=True)
