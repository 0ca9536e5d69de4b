"""What the twin holds, and what to do next."""

import streamlit as st

from citytwin import Twin
from citytwin.browse.colourings import COLOURINGS
from citytwin.browse.flags import STATUSES, TO_DO, Tally, kind_name, read_tally
from citytwin.browse.overview import TALLEST_BAR, Summary, read_summary
from citytwin.browse.state import stamp
from dashboard import shell, text, theme
from warehouse.inbox import inbox_of
from warehouse.messages import counted

STATUS_COLOURS = {
    "new": theme.AMBER,
    "open": "#f0c078",
    "reopened": theme.RED,
    "visit": "#6b5ca5",
    "dismissed": "#7cc6a9",
    "corrected": theme.TEAL,
    "resolved": theme.GREY,
}
BAR = 20  # pixels
MORE = {  # a kind that is not loaded: what it would add
    "buildings": "a 3D map with each building's floors",
    "records": "a check of the register's floor counts",
    "points": "measured heights, and street objects",
    "ifc": "rooms, and what they are used for",
}

# It counts the decisions too, so it is kept only while the inbox stays the same.
_summary = shell.cached(lambda twin, inbox: read_summary(twin), 1)


def show(twin: Twin) -> None:
    shell.heading("Overview", "What this twin holds, and what needs attention.")
    summary = _summary(twin, stamp(inbox_of(twin.path)))
    tally = read_tally(twin) if shell.has(twin, "record_flags") else None
    _headline(summary, tally)
    _next(twin, summary, tally)
    if len(summary.floors):
        columns = st.columns(2 if tally else 1, border=True)
        with columns[0]:
            _floors_chart(summary)
        if tally:
            with columns[1]:
                _flags_chart(tally)
    _inventory(summary)


def _headline(summary: Summary, tally: Tally | None) -> None:
    tiles = {label: f"{count:,}" for label, count in summary.counts.items()}
    if summary.records:
        tiles["Records that agree"] = f"{summary.agreeing / summary.records:.1%}"
    if tally:
        tiles["Flags to review"] = f"{tally.count(TO_DO):,}"
    about = {"Records that agree": f"With the prediction, of {summary.records:,} records."}
    with st.container(horizontal=True, key="tiles"):
        for label, value in tiles.items():
            st.metric(label, value, border=True, help=about.get(label))


def _next(twin: Twin, summary: Summary, tally: Tally | None) -> None:
    status = summary.status
    if status.next_command:
        what = "Some results are not built yet." if status.unbuilt_tables else "Load a city first."
        if status.stale:
            what = "Some results are older than the latest files or decisions."
        command = status.next_command.removeprefix("citytwin ").replace(
            f" {twin.path.name}", " DB", 1
        )
        shell.no_data(twin, what, command)
    if tally and (waiting := tally.count(TO_DO)):
        _invite(f"Decide {counted(waiting, 'flag')} on the records.", "Start reviewing", "review")
    elif status.next_command:
        return
    elif summary.flagged_rooms:
        _invite(
            f"Check {counted(summary.flagged_rooms, 'flagged room')}.", "See the rooms", "rooms"
        )
    elif shell.has(twin, "objects"):
        _invite("See what stands in the street.", "See the objects", "objects")


def _invite(task: str, label: str, page: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="next"):
        st.markdown(f"**Next:** {task}", width="stretch")
        if st.button(label, type="primary", icon=":material/arrow_forward:"):
            st.switch_page(st.session_state["pages"][page])


def _floors_chart(summary: Summary) -> None:
    st.subheader("Buildings by predicted floors", anchor=False)
    scale = COLOURINGS[0].scale
    colours = list(scale.legend.values())
    rows = summary.floors.assign(
        colour=[colours[n] for n in scale.classify(summary.floors["floors"])]
    )
    label = f"datum.value == {TALLEST_BAR} ? datum.label + '+' : datum.label"
    every_count = {"domain": list(range(1, rows["floors"].max() + 1))}
    encoding = {
        "x": {
            "field": "floors",
            "title": None,
            "scale": every_count,
            "axis": {"labelAngle": 0, "labelExpr": label},
        },
        "y": {"field": "buildings", "type": "quantitative", "axis": None},
    }
    bars = {
        "mark": {"type": "bar", "cornerRadiusEnd": 3},
        "encoding": {"color": {"field": "colour", "scale": None}},
    }
    numbers = {
        "mark": {"type": "text", "dy": -8, "color": theme.MUTED},
        "encoding": {"text": {"field": "buildings", "format": ","}},
    }
    st.vega_lite_chart(rows, {"encoding": encoding, "layer": [bars, numbers]}, height=230)


def _flags_chart(tally: Tally) -> None:
    st.subheader("Flags by kind and status", anchor=False)
    rows = tally.rows.assign(
        kind=tally.rows["kind"].map(kind_name), status=tally.rows["status"].map(STATUSES)
    )
    colours = {STATUSES[s]: colour for s, colour in STATUS_COLOURS.items() if tally.count((s,))}
    scale = {"domain": list(colours), "range": list(colours.values())}
    count = {"field": "flags", "aggregate": "sum", "type": "quantitative"}
    order = list(rows.groupby("kind")["flags"].sum().sort_values(ascending=False).index)
    encoding = {
        "y": {"field": "kind", "title": None, "sort": order, "axis": {"labelLimit": 180}},
        "x": count | {"axis": None},
    }
    colour = {"field": "status", "scale": scale, "legend": None}
    bars = {"mark": {"type": "bar", "height": BAR}, "encoding": {"color": colour}}
    totals = {
        "mark": {"type": "text", "align": "left", "dx": 5, "color": theme.MUTED},
        "encoding": {"text": count | {"format": ","}},
    }
    chart = {"encoding": encoding, "layer": [bars, totals]}
    st.vega_lite_chart(rows, chart, height=max(195, (BAR + 8) * len(tally.kinds)))
    text.legend(colours)


def _inventory(summary: Summary) -> None:
    status = summary.status
    loaded, built, rejected = st.columns(3, border=True)
    with loaded:
        st.subheader("Loaded", anchor=False)
        text.table(summary.loaded, thousands=True)
        if status.crs:
            text.write(f"Coordinates: {status.crs.partition(',')[0]}", "muted")
        for kind, adds in MORE.items():
            if kind not in status.loaded and not (kind == "records" and summary.records):
                st.caption(f"`citytwin load DB {kind} FILE` adds {adds}.")
    with built:
        st.subheader("Built", anchor=False)
        if len(summary.built):
            text.table(summary.parts)
            with st.expander("Every table"):
                text.table(summary.built, thousands=True)
        st.caption(f"Last build: {status.built_at} UTC" if status.built_at else "No build yet.")
        for line in status.review_lines:
            text.write(line, "muted")
    with rejected:
        st.subheader("Rejected", anchor=False)
        if status.rejected:
            text.table(summary.rejects, thousands=True)
            st.caption(f"The table `rejects` lists all {sum(status.rejected.values()):,}.")
        else:
            st.caption("No row was rejected.")
        if status.ignored_values:
            st.caption(f"Values left unknown: {status.ignored_values:,}. See `ignored_values`.")
