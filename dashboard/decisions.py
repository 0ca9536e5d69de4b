"""The buttons that decide a flag. Each saves in its callback, before anything is drawn."""

import streamlit as st

from citytwin import CitytwinError, Twin
from citytwin.browse.flags import DECIDED, Flag, answers, name_of, offered_floors
from citytwin.decisions import MOST_FLOORS
from dashboard import text


def controls(twin: Twin, flag: Flag) -> None:
    # Keys name the flag, so that a late or second click cannot decide the next one.
    state, key = st.session_state, flag["flag_id"]
    state["reviewer"] = state.setdefault("last_reviewer", "")
    with st.container(border=True, key="decide"):
        name, note = st.columns([1, 2.6])
        name.text_input(
            "Your name",
            key="reviewer",
            max_chars=100,
            placeholder="If empty, your login name",
            on_change=_remember_name,
        )
        note.text_input("Note", key=f"note {key}", max_chars=1000, placeholder="Optional")
        with st.container(horizontal=True, vertical_alignment="center"):

            def button(label: str, decision: str, icon: str) -> None:
                st.button(
                    label,
                    key=f"{decision} {key}",
                    icon=f":material/{icon}:",
                    type="primary" if decision == "correct" else "secondary",
                    on_click=_decide,
                    args=(twin, flag, decision),
                )

            wrong, right = answers(flag)
            if flag["topic"] == "floors":
                floors = st.number_input(
                    "Floors",
                    1,
                    MOST_FLOORS,
                    offered_floors(flag),
                    key=f"floors {key}",
                    label_visibility="collapsed",
                    width=130,
                )
                wrong = f"Correct it to {floors}"
            button(wrong, "correct", "edit")
            button(right, "confirm", "check")
            button("Needs a visit", "visit", "directions_walk")
            if flag["status"] in DECIDED:
                button("Undo its decision", "undo", "undo")


def receipt(twin: Twin) -> None:
    """What the last click did. It appears only once that is on disk."""
    if "receipt" not in st.session_state:
        return
    message, style = st.session_state["receipt"]
    with st.container(horizontal=True, vertical_alignment="center"):
        text.write(message, style)
        if done := st.session_state.get("done"):
            key, arguments = f"back {len(done)}", (twin, done[-1], "undo")
            st.button("Undo", key=key, icon=":material/undo:", on_click=_decide, args=arguments)


def _remember_name() -> None:
    st.session_state["last_reviewer"] = st.session_state["reviewer"]  # it outlives the page


def _decide(twin: Twin, flag: Flag, decision: str) -> None:
    state, key = st.session_state, flag["flag_id"]
    reviewer = state.get("reviewer", state["last_reviewer"])
    floors = state.get(f"floors {key}") if decision == "correct" else None
    note = state.get(f"note {key}", "")
    try:
        twin.review(key, decision, floors=floors, reviewer=reviewer, note=note, seen=flag)
    except CitytwinError as error:
        state["receipt"] = f"Not saved. {error}", "warning"
        return
    done = [other for other in state.get("done", []) if other["flag_id"] != key]
    state["done"] = done if decision == "undo" else [*done, flag]
    wrong, right = answers(flag)
    outcome = {
        "correct": f"corrected to {floors}" if floors else wrong.lower(),
        "confirm": right.lower(),
        "visit": "needs a visit",
        "undo": "the decision is undone",
    }
    state["receipt"] = f"Saved. {name_of(flag)}: {outcome[decision]}.", "good"
    if decision == "undo":
        state["passed"].discard(key)
        state["current"] = flag
    else:
        state["passed"].add(key)
        state["current"] = None
        state["after"] = key
