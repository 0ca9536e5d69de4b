"""The buttons that decide a flag. Each saves in its callback, before anything is drawn."""

from collections.abc import Container, Mapping
from typing import Any

import streamlit as st

from citytwin import CitytwinError, Twin
from citytwin.browse.flags import DECIDED, Flag, answers, latest_decision, name_of, offered_floors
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
            placeholder="Else your login",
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
                # Without bounds: the box would keep a wrong count to itself, and send the old one.
                state.setdefault(f"floors {key}", float(offered_floors(flag)))
                floors = st.number_input(
                    "Floors",
                    value=None,
                    step=1.0,
                    format="%g",
                    key=f"floors {key}",
                    label_visibility="collapsed",
                    width=130,
                )
                wrong = "Correct it" if floors is None else f"Correct it to {floors:g}"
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
    with st.container(horizontal=True, vertical_alignment="center", key="last_saved"):
        text.write(message, style)
        if done := st.session_state.get("done"):
            key, arguments = f"back {len(done)}", (twin, done[-1], "undo")
            st.button("Undo", key=key, icon=":material/undo:", on_click=_decide, args=arguments)


def _remember_name() -> None:
    st.session_state["last_reviewer"] = st.session_state["reviewer"]  # it outlives the page


def _decide(twin: Twin, flag: Flag, decision: str) -> None:
    state, key = st.session_state, flag["flag_id"]
    try:
        outcome = _save(twin, flag, decision)
    except CitytwinError as error:
        state["receipt"] = f"Not saved. {error}", "warning"
        return
    done = _done_without(key)
    state["done"] = done if decision == "undo" else [*done, flag]
    state["receipt"] = f"Saved. {name_of(flag)}: {outcome}", "good"
    if decision == "undo":
        state["passed"].discard(key)
        state["current"] = flag
    else:
        state["passed"].add(key)
        state["current"] = None
        state["after"] = key


def _save(twin: Twin, flag: Flag, decision: str) -> str:
    """What was stored, in words."""
    state, key = st.session_state, flag["flag_id"]
    floors, note = None, state.get(f"note {key}", "")
    if decision == "correct" and flag["topic"] == "floors":
        floors = state.get(f"floors {key}")
        if floors not in range(1, MOST_FLOORS + 1):
            raise CitytwinError(f"Give the floors as a whole number, from 1 to {MOST_FLOORS}.")
    latest = latest_decision(twin, key) or {}
    own = state.setdefault("own_decisions", {})  # by review_id: what was asked, and said
    asked = decision, floors, note, flag["review_number"]
    earlier, said = own.get(latest.get("review_id"), (None, ""))
    if earlier == asked:  # the second half of a double click
        return str(said)
    colleague = _colleague(flag, latest, own)
    if colleague and decision == "undo":
        state["done"] = _done_without(key)
        raise CitytwinError(f"{colleague} has decided on {name_of(flag)} since.")
    reviewer = state.get("reviewer", state["last_reviewer"])
    saved = twin.review(key, decision, floors=floors, reviewer=reviewer, note=note, seen=flag)
    wrong, right = answers(flag)
    outcome = {
        "correct": f"corrected to {floors:g}" if floors else wrong.lower(),
        "confirm": right.lower(),
        "visit": "needs a visit",
        "undo": "the decision is undone",
    }[saved.decision]
    words = f"{outcome}." + f" This overrules {colleague}." * bool(colleague)
    own[saved.review_id] = asked, words
    return words


def _colleague(flag: Flag, latest: Mapping[str, Any], own: Container[str]) -> str | None:
    """Who decided while this flag was on screen."""
    if not latest or latest["decision"] == "undo" or latest["review_id"] in own:
        return None
    is_seen = latest.get("review_number", -1) == flag["review_number"]
    return None if is_seen else latest["reviewer"]


def _done_without(flag_id: str) -> list[Flag]:
    return [flag for flag in st.session_state.get("done", []) if flag["flag_id"] != flag_id]
