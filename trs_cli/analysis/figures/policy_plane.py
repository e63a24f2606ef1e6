"""A simulator's probes in the plane, by the action of the last policy and by the target's."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from trs_cli.analysis.figures import style
from trs_cli.analysis.figures.picture import Picture
from trs_cli.analysis.figures.study import Study

MARKERS = "<o>^vsDP"


def policy_plane(study: Study) -> Iterator[Picture]:
    caption = "The policy of the last episode at the probes, beside the target."
    for name, trace in study.first_seeds("policy_plane", finding="plane"):
        page, plane = study.page([trace]), trace.findings["plane"]
        points = np.array(plane["points"])
        panels = page.panels(["Learned", "Target"], "Observation 0", "Observation 1")
        for action in sorted({*plane["learned"], *plane["target"]}):
            look = _look(action)
            page.key(f"action {action}" if action >= 0 else "any action", **look)
            for panel, policy in zip(panels, ["learned", "target"], strict=True):
                panel.plot(*points[np.equal(plane[policy], action)].T, **look)
        page.notes.append(f"Seed {trace.config['seed']}. Each probe shows the likeliest action.")
        yield page.picture(name, caption)


def _look(action: int) -> dict[str, Any]:
    colour = style.COLOURS[action % len(style.COLOURS)] if action >= 0 else style.GREY
    marker = MARKERS[action % len(MARKERS)] if action >= 0 else "."
    return {"color": colour, "marker": marker, "markersize": 3, "markeredgewidth": 0, "ls": ""}
