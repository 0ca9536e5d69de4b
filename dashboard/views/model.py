"""How far the predicted floors can be trusted, and what they rest on."""

import streamlit as st

from citytwin import Twin
from citytwin.browse import model
from dashboard import shell, text
from dashboard.views import model_charts as charts

SOURCES = {
    "districts": "Districts held out",
    "paper": "The paper's protocol",
    model.BUILD: "Latest build",
}
ABOUT = {
    "districts": "Each district was predicted by a model that saw none of its records.",
    "paper": "A random fifth of cleaned records. This flatters every model: quote the districts.",
    model.BUILD: (
        "Each building was predicted without its own record. The model did see the neighbours', "
        "and a record may itself be wrong."
    ),
}
RULES = {
    model.FITTED_RULE: "The fitted rule takes its storey height from the records.",
    model.PAPER_RULE: "The 2.65 m rule divides the height by 2.65 m.",
}

sources = shell.cached(model.sources)
agreement = shell.cached(model.agreement)
studies = shell.cached(model.studies)


def show(twin: Twin) -> None:
    shell.heading("Model", "How far the predicted floors can be trusted, and what they rest on.")
    if not shell.has(twin, "floor_predictions"):
        load = [] if shell.has(twin, "buildings") else ["load DB buildings FILE"]
        shell.no_data(twin, "No floors have been predicted yet.", *load, "build DB floors")
        return
    shell.warn_if_outdated(twin, "floor_predictions")
    found = sources(twin)
    left, right, _ = st.columns([1, 1, 2])
    source = next(iter(found))
    if len(found) > 1:
        source = right.selectbox("Measured on", found, format_func=SOURCES.__getitem__)
    kinds = agreement(twin, source)
    if not kinds:
        shell.no_data(
            twin,
            "No building has both a prediction and a record to compare it with.",
            "load DB records FILE",
            "build DB floors",
        )
        return
    kind = left.selectbox("Buildings", kinds)
    if caveat := found[source]:
        text.write(f"{caveat} Run citytwin evaluate again.", "warning")
    _headline(kinds[kind], source)
    _errors(kinds[kind])
    if list(found) == [model.BUILD]:
        shell.no_data(
            twin,
            "Accuracy on districts that the model has not seen needs an evaluation.",
            "evaluate DB floors",
        )
    _studies(twin, "paper" if source == "paper" else "districts")


def _headline(scores: model.Agreement, source: str) -> None:
    overall = scores.overall.set_index("model")
    ours = overall.loc[model.OURS]
    right = "Agrees with the record" if source == model.BUILD else "Exactly right"
    rules = [name for name in model.MODELS[1:] if name in overall.index]
    text.facts(
        {right: f"{ours['accuracy']:.1%}"}
        | {f"By the {name}": f"{overall.loc[name, 'accuracy']:.1%}" for name in rules}
        | {
            "Mean error": f"{ours['mae']:.2f} floors",
            "Inside the 90% interval": f"{scores.interval_coverage:.1%}",
            "Buildings compared": f"{ours['buildings']:,.0f}",
        }
    )
    st.caption(" ".join([ABOUT[source], *(RULES[name] for name in rules)]))


def _errors(scores: model.Agreement) -> None:
    shown = set(scores.overall["model"])
    text.legend({name: colour for name, colour in charts.COLOURS.items() if name in shown})
    left, right = st.columns(2)
    with left:
        shell.card(
            "Against the height rules",
            "The share of buildings whose floor count equals the record.",
            charts.accuracy(scores.by_band),
        )
        shell.card(
            "Cumulative error",
            "The share of buildings that are off by no more than so many floors.",
            charts.cumulative(scores.cumulative),
        )
    with right:
        shell.card(
            "Error by floor count",
            "Mean error. Larger dots stand for more buildings.",
            charts.by_count(scores.by_count),
        )
        shell.card(
            "Calibration",
            "On the dashed line, a prediction is right as often as its confidence says.",
            charts.calibration(scores.calibration),
        )


def _studies(twin: Twin, protocol: str) -> None:
    st.header("What the predictions rest on", anchor=False)
    found = studies(twin, protocol)
    command = f"evaluate DB floors{' --protocol paper' * (protocol == 'paper')} --study"
    if len(ranks := found["ranks"]):
        left, right = st.columns(2)
        with left, st.container(border=True, height="stretch"):
            st.subheader("Importance of the features", anchor=False)
            methods = sorted(set(ranks["method"]), key=str.lower)
            method = st.selectbox("Method", methods, label_visibility="collapsed")
            st.altair_chart(charts.importances(ranks[ranks["method"] == method]))
        with right:
            if len(found["linkage"]):
                shell.card(
                    "Features that say the same",
                    "Those that join left of the dashed line can stand in for each other.",
                    charts.feature_tree(found["linkage"]),
                )
    else:
        what = "Importances and the dendrogram of the features need a study."
        shell.no_data(twin, what, f"{command} features")
    if not len(ablation := found["ablation"]):
        what = "What each kind of data is worth needs an ablation."
        shell.no_data(twin, what, f"{command} ablation")
        return
    left, right = st.columns(2)
    is_ours = ablation["model"] == model.OURS
    with left:
        shell.card(
            "Without one kind of data",
            "The share exactly right, by the floor model, over all kinds of building.",
            charts.ablation(ablation[is_ours]),
        )
    with right:
        shell.card(
            "With one kind of data alone",
            "The same, by plain gradient boosting.",
            charts.ablation(ablation[~is_ours]),
        )
