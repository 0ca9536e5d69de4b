"""The read-only console, with the data dictionary beside it."""

from itertools import islice

import streamlit as st

from citytwin import CitytwinError, Twin
from citytwin.browse import console, console_views
from dashboard import shell, text, theme
from dashboard.stage import Stage, inert
from warehouse.messages import counted

FORMATS = {"CSV": "csv", "Excel": "xlsx", "GeoPackage": "gpkg", "Parquet": "parquet"}
TOOLTIP_COLUMNS = 6
MAIN_TABLES = ("buildings", "objects", "spaces")

dictionary = shell.cached(console_views.dictionary)


def show(twin: Twin) -> None:
    shell.heading("SQL", "Ask the twin anything. Queries only read, and reach no file or network.")
    st.html(
        "<style>.st-key-sql_query textarea { font-family: monospace; font-size: 0.9rem }</style>"
    )
    left, right = st.columns([3, 2], gap="medium")
    with right:
        _dictionary(twin)
    with left:
        query = _editor(twin)
    state = st.session_state
    if query is not None:
        state["sql_format"] = None
        try:
            with st.spinner("Running the query"):
                state["sql_answer"] = console.run_query(twin.path, query)
        except CitytwinError as error:
            state["sql_answer"] = str(error)
    answer = state.get("sql_answer")
    if isinstance(answer, str):
        with st.container(key="sql-error"):
            text.write(answer.partition("\n")[0], "warning")
            if details := answer.partition("\n")[2].strip("\n"):
                st.code(details, language=None)
    elif answer:
        _result(twin, answer)


def _editor(twin: Twin) -> str | None:
    """The query, if it is to run now."""
    examples = {
        title: query
        for title, (table, query) in console_views.EXAMPLES.items()
        if shell.has(twin, table)
    }
    state = st.session_state
    if "sql_query" not in state:  # Streamlit forgets a widget while another page is open
        state["sql_query"] = state.get("sql_last", next(iter(examples.values()), ""))
    st.selectbox(
        "Examples",
        examples,
        index=None,
        placeholder="Start from an example",
        key="sql_example",
        on_change=lambda: state.update(
            sql_query=examples.get(state["sql_example"], state["sql_query"])
        ),
    )
    with st.form("console", border=False):
        query = st.text_area("Query", key="sql_query", height=235)
        with st.container(horizontal=True, vertical_alignment="center"):
            run = st.form_submit_button("Run", type="primary", icon=":material/play_arrow:")
            limits = console.LIMITS
            st.caption(
                f"One SELECT, for up to {limits.seconds:g} s, {limits.rows:,} rows and "
                f"{limits.memory_mb:,} MB of memory."
            )
    state["sql_last"] = query
    return query if run else None


def _dictionary(twin: Twin) -> None:
    columns = dictionary(twin)
    tables = list(columns["table_name"].unique())
    first = next((name for name in MAIN_TABLES if shell.has(twin, name)), "buildings")
    table = st.selectbox("Data dictionary", tables, index=tables.index(first))
    columns = columns[columns["table_name"] == table]
    text.write(columns["about"].fillna("").iloc[0], "muted")
    st.dataframe(columns[["column", "type", "meaning"]], hide_index=True, height=235, row_height=28)


def _result(twin: Twin, result: console.Result) -> None:
    table, (shapes, shape_count) = console_views.as_table(result), console_views.shapes(result)
    count = len(result.rows)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.write(f"{counted(count, 'row')} in {result.seconds:.1f} s", "heading")
        _download(twin, result)
    if result.cut:
        text.write(
            f"The result was cut at {result.cut}, and so is its download. "
            "For all of it, use citytwin export.",
            "warning",
        )
    left, right = st.columns([3, 2], gap="medium") if len(shapes) else (st.container(), None)
    with left, st.container(key="sql-rows"):
        st.dataframe(table, hide_index=True, placeholder="NULL")
        if len(table) < count:
            st.caption(f"The first {len(table):,} rows. A download has all {count:,}.")
    if not right:
        return
    with right:
        names = [name for name in table.column_names if name.lower() not in ("geom", "footprint")]
        rows = table.select(names).to_pylist()
        tips = (
            "\n".join(f"{k}: {v}" for k, v in islice(rows[at].items(), TOOLTIP_COLUMNS))
            for at in shapes.index
        )
        bounds, shapes = console_views.framed(shapes)
        stage = Stage(bounds)
        layer = stage.shapes(
            shapes,
            ({"tip": inert(tip)} for tip in tips),
            get_fill_color=[*theme.rgb(theme.TEAL), 140],
            get_line_color=theme.rgb(theme.TEAL),
            get_line_width=1.5,
            get_point_radius=3,
            pickable=True,
            auto_highlight=True,
        )
        stage.show([layer], f"sql-map-{id(result)}", (440, 400), "{tip}")
        if len(shapes) < shape_count:
            st.caption(f"The map shows {len(shapes):,} of {shape_count:,} shapes.")


def _download(twin: Twin, result: console.Result) -> None:
    st.caption("Save as", width="content")
    name = st.segmented_control("Save as", FORMATS, key="sql_format", label_visibility="collapsed")
    if not name:
        return
    try:
        data = console.as_file(twin.path, result, FORMATS[name])
    except CitytwinError as error:
        text.write(error, "warning")
        return
    file = f"query.{FORMATS[name]}"
    st.download_button("Download", data, file, icon=":material/download:", on_click="ignore")
