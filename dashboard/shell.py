"""What every page uses: its heading, a cache, and what to say when there is no data."""

import shlex
import sys
from collections import OrderedDict
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from threading import Lock
from typing import Any, Concatenate, ParamSpec, TypeVar

import streamlit as st

from citytwin import Twin
from citytwin.browse.state import Busy, filled_tables, is_outdated, stamp
from citytwin.steps import WRITER
from dashboard import text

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
    kept: OrderedDict[object, tuple[tuple[int, ...], T]] = OrderedDict()
    lock = Lock()

    @wraps(read)
    def keeping(twin: Twin, /, *args: Any, **named: Any) -> T:
        key, now = (args, *named.items()), stamp(twin.path)
        with lock:
            if key not in kept or kept[key][0] != now:
                try:
                    kept[key] = now, read(twin, *args, **named)
                except Busy:
                    if key not in kept:
                        raise
                    st.session_state["waiting"] = True  # the old result serves until then
            kept.move_to_end(key)
            if len(kept) > entries:
                kept.popitem(last=False)
            return kept[key][1]

    return keeping


_filled_tables = cached(filled_tables)
_is_outdated = cached(is_outdated)


def has(twin: Twin, *tables: str) -> bool:
    """Whether all these tables exist and have rows."""
    return _filled_tables(twin).issuperset(tables)


def heading(title: str, subtitle: str) -> None:
    st.title(title, anchor=False)
    st.caption(subtitle)


def no_data(twin: Twin, what: str, *commands: str) -> None:
    """Say what is missing, and name the commands that bring it, such as "load DB ifc FILE"."""
    with st.container(border=True):
        st.markdown(f":material/info: **{what}**")
        st.caption("Run this in a terminal. The page then fills by itself.")
        lines = [_command_line(twin, command) for command in commands]
        st.code("\n".join(lines), language=None, wrap_lines=True)


def warn_if_outdated(twin: Twin, table: str) -> bool:
    try:
        outdated = _is_outdated(twin, table)
    except Busy:  # which the page says already
        return False
    if outdated:
        command = _command_line(twin, f"build DB {WRITER[table].target}")
        text.write(f"This page is older than the latest files. To renew it: {command}", "warning")
    return outdated


def _command_line(twin: Twin, command: str) -> str:
    return f"citytwin {command.replace('DB', shlex.quote(str(twin.path)), 1)}"


def list_item(
    title: str, about: str, key: str, on_click: Callable[[], None], chosen: bool = False
) -> None:
    """A button of two lines, for a container with the key "queue"."""
    st.button(
        f"**{text.plain(title)}**  \n:small[{text.plain(about)}]",
        key=key,
        type="primary" if chosen else "tertiary",
        width="stretch",
        wrap=True,
        on_click=on_click,
    )


def card(title: str, about: str, chart: Any, legend: Mapping[str, str] | None = None) -> None:
    with st.container(border=True, height="stretch"):
        st.subheader(title, anchor=False)
        st.caption(about)
        st.altair_chart(chart)
        if legend:
            text.legend(legend)
