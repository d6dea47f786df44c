"""Search for the PRISM instances that cost Algorithm 1 most, at n = 8 and k = 2, 3 and 4.

    python experiments/hard_instances.py [FIGURE.png]

Prints R gap / (n ln T) and each winner's make-up, and draws the searches (by default as
hard-instances.png, here). Exits with 1 if a winner fails PRISM or is easier than `envs.flat_gap`.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

import prism_jax as pj
from prism_jax.core import Environment, subsets
from prism_jax.plot import style
from prism_jax.studies.hard_instances import HardInstance, hard_instance

N, GAP, HORIZON, RUNS = 8, 0.2, 10**5, 512
LEARNER = pj.learners.UCB()


def scaled(env: Environment, horizon: int, runs: int) -> tuple[float, float]:
    """R gap / (n ln T), and half the width of its 95% interval."""
    data = pj.simulate(env, LEARNER, horizon=horizon, runs=runs, checkpoints=1)
    row = pj.summary(data).iloc[0] * GAP / (N * np.log(horizon))
    return row.final_regret, row.high - row.final_regret


def confirmed(result: HardInstance, name: str) -> tuple[float, float]:
    row = result.regret.loc[name]
    return row.scaled, row.scaled * (row.high / row.final_regret - 1)


def describe(env: Environment) -> None:
    """Print the best set's means, and the quartiles over the sets with j outsiders."""
    k = env.k
    sets = subsets.unrank(np.arange(subsets.count(N, k)), N, k)
    q, is_best = env.q(sets), sets < k
    print(f"  best set's means {q[0].round(3)}")
    for j in range(1, k + 1):
        rows = (~is_best).sum(1) == j
        gaps, others = env.value - q[rows].sum(1), q[rows][~is_best[rows]]
        gaps, others = (np.quantile(x, [0.25, 0.5, 0.75]).round(3) for x in (gaps, others))
        print(f"  {j} outsiders: gaps {gaps}, outsiders' means {others}", flush=True)


def draw(ax: Axes, result: HardInstance, hardest_flat: float) -> None:
    generations = np.arange(1, result.history.shape[1] + 1)
    blue, orange, green = (style.line_style(i) for i in range(3))
    lines = ax.plot(generations, result.history.T, color=blue["color"], linewidth=0.8, alpha=0.7)
    lines[0].set_label("each start's population")
    ax.axhline(confirmed(result, "flat_gap")[0], label="flat gap, level 0.5", **orange)
    ax.axhline(hardest_flat, label="flat gap, level 1", **green)
    winner = confirmed(result, "found")[0]
    ax.plot(generations[-1] + 2, winner, "ko", markersize=5, label="winner, fresh seeds")
    ax.set(xlabel="Generation", ylim=(0, 1.7))
    caption = f"n = {N}, gap {GAP}, T = {HORIZON:,}"
    style.finish(ax, title=f"Algorithm 1, k = {result.env.k}", caption=caption)


if __name__ == "__main__":
    figure, axes = plt.subplots(1, 3, figsize=(10, 3.4), sharey=True, layout="constrained")
    matched = True
    for k, ax in zip((2, 3, 4), axes):
        result = hard_instance(LEARNER, N, k, GAP, horizon=HORIZON, runs=RUNS)
        flat, top = (pj.envs.flat_gap(N, k, GAP, level=level) for level in (0.5, 1))
        figures = {
            "found": confirmed(result, "found"),
            "flat gap": confirmed(result, "flat_gap"),
            "flat gap at level 1": scaled(top, HORIZON, RUNS),
            "found, at 10 T": scaled(result.env, 10 * HORIZON, 128),
            "flat gap, at 10 T": scaled(flat, 10 * HORIZON, 128),
        }
        print(f"k = {k}\n{result}")
        for name, (mean, margin) in figures.items():
            print(f"  {name:20} {mean:.3f} ± {margin:.3f}")
        describe(result.env)
        draw(ax, result, figures["flat gap at level 1"][0])
        matched &= result.check.holds and figures["found"][0] >= figures["flat gap"][0]
    axes[0].set_ylabel("R · gap / (n ln T)")
    for ax in axes[1:]:
        ax.get_legend().remove()
    figure.savefig(sys.argv[1] if sys.argv[1:] else "hard-instances.png", dpi=120)
    sys.exit(not matched)
