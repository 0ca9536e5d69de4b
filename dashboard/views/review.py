"""The flags, worst first, each with its evidence and a decision one click away."""

from contextlib import suppress
from functools import partial

import streamlit as st

from citytwin import Twin
from citytwin.browse import flags
from citytwin.browse.flags import STATUSES, TO_DO, Flag, Tally, kind_name, name_of
from citytwin.browse.state import Busy
from dashboard import city_map, decisions, shell, text
from dashboard.views import review_case
from warehouse.messages import counted

LISTED = 9
SHOWN = {"To review": TO_DO} | {n: (s,) for s, n in STATUSES.items()} | {"All statuses": ()}
FORMATS = {"xlsx": "Excel workbook", "csv": "CSV file", "gpkg": "GeoPackage"}


def show(twin: Twin) -> None:
    state = st.session_state
    title, progress = st.columns([3, 2], vertical_alignment="bottom")
    with title:
        shell.heading("Review", "The records that are most surely wrong come first.")
    is_outdated = shell.warn_if_outdated(twin, "record_flags")
    if not _has_flags(twin, is_outdated):
        return
    queue, case = st.columns([25, 75], gap="medium")
    with queue:
        with suppress(Busy):
            state["tally"] = flags.read_tally(twin)
        if "tally" not in state:
            raise Busy("The warehouse is being updated.")
        statuses, kinds = _filters(state["tally"])
        waiting = _waiting(twin, statuses, kinds)
        flag = _current(twin, waiting)
        _list(waiting, flag, state["tally"].count(statuses, kinds))
    with progress:
        _progress(twin, state["tally"])
    with case:
        if flag:
            review_case.show(twin, flag)
        else:
            decisions.receipt(twin)
            finished = statuses == TO_DO and not state["tally"].count(TO_DO)
            text.write(
                "Every flag is decided." if finished else "No flag is in this list.", "heading"
            )


def _has_flags(twin: Twin, is_outdated: bool) -> bool:
    if shell.has(twin, "record_flags"):
        return True
    if not shell.has(twin, "buildings"):
        commands = ("load DB buildings FILE", "load DB records FILE", "build DB floors")
        shell.no_data(twin, "No buildings are loaded yet.", *commands)
    elif not shell.has(twin, "floor_predictions"):
        shell.no_data(twin, "The records are not checked yet.", "build DB floors")
    elif city_map.city_of(twin).rows["recorded_floors"].isna().all():
        what = "No building has a recorded floor count to check."
        shell.no_data(twin, what, "load DB records FILE", "build DB floors")
    elif not is_outdated:
        text.write("No record is in doubt.", "good")
    return False


def _filters(tally: Tally) -> tuple[tuple[str, ...], tuple[str, ...]]:
    start_over = partial(st.session_state.update, skip=0, current=None)
    shown = st.selectbox("Status", SHOWN, on_change=start_over, label_visibility="collapsed")
    kinds = st.multiselect(
        "Kind",
        tally.kinds,
        format_func=kind_name,
        placeholder="All kinds",
        key="kinds",
        on_change=start_over,
        label_visibility="collapsed",
    )
    return SHOWN[shown], tuple(kinds)


def _waiting(twin: Twin, statuses: tuple[str, ...], kinds: tuple[str, ...]) -> list[Flag]:
    """The list from here on. During a build it is the last one read, less those decided since."""
    state = st.session_state
    skip = state.setdefault("skip", 0)
    try:
        found = flags.worst_first(twin, statuses, kinds, skip)
        if skip and not found:
            skip = state["skip"] = 0
            found = flags.worst_first(twin, statuses, kinds)
        state.update(read=((statuses, kinds), skip, found), passed=set())
    except Busy:
        state["waiting"] = True
        if "read" not in state or state["read"][0] != (statuses, kinds):
            raise
    _, first, found = state["read"]
    return [flag for flag in found if flag["flag_id"] not in state["passed"]][
        max(skip - first, 0) :
    ]


def _current(twin: Twin, waiting: list[Flag]) -> Flag | None:
    """The flag that a link names, that was on screen, or that follows the one just decided."""
    state = st.session_state
    flag, ids = state.get("current"), [each["flag_id"] for each in waiting]
    link = st.query_params.get("flag", "").strip().lower()
    link = "" if link == state.get("linked") else link
    if wanted := link or (flag and flag["flag_id"]):
        try:
            flag = waiting[ids.index(wanted)] if wanted in ids else flags.flag_by_id(twin, wanted)
        except Busy:
            if link:
                raise
        if link and not flag:
            text.write(f"No flag has the id {link}. This is the first of the list.", "warning")
    elif (decided := state.pop("after", None)) in state.get("order", []):
        later = state["order"][state["order"].index(decided) + 1 :]
        flag = next((waiting[ids.index(each)] for each in later if each in ids), None)
    state.update(current=flag or next(iter(waiting), None), order=ids)
    if state["current"]:  # so that a reload, or a copy of the address, shows the same flag
        st.query_params["flag"] = state["linked"] = state["current"]["flag_id"]
    return state["current"]


def _list(waiting: list[Flag], current: Flag | None, total: int) -> None:
    state = st.session_state
    with st.container(gap=None, key="queue"):
        for flag in waiting[:LISTED]:
            about = [kind_name(flag["kind"]), f"score {flag['score'] or 0:.2f}"]
            about += [] if flag["status"] in ("new", "open") else [STATUSES[flag["status"]]]
            shell.list_item(
                name_of(flag),
                " · ".join(about),
                f"open {flag['flag_id']}",
                partial(state.update, current=flag),
                chosen=current is not None and flag["flag_id"] == current["flag_id"],
            )
    skip = state["skip"]
    if total > LISTED:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"{skip + 1:,} to {min(skip + LISTED, total):,} of {total:,}")
            for label, to in (("Back", skip - LISTED), ("Next", skip + LISTED)):
                turn = partial(state.update, skip=max(to, 0), current=None)
                st.button(label, disabled=not -LISTED < to < total, on_click=turn)


def _progress(twin: Twin, tally: Tally) -> None:
    total = tally.count()
    done = total - tally.count(TO_DO)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(done / max(total, 1), f"{done:,} of {counted(total, 'flag')} handled")
        with st.popover("Corrections", icon=":material/download:"):
            st.caption(f"Corrected so far: {tally.count(('corrected',)):,}")
            for extension, label in FORMATS.items():
                st.download_button(
                    label,
                    partial(flags.corrections_file, twin.path, extension),
                    f"corrections.{extension}",
                    on_click="ignore",
                    width="stretch",
                    disabled=st.session_state["waiting"],
                )
