"""The theory, asked of the paper's own environments."""

from typing import Any

import pandas as pd

from prism_jax import envs, theory
from prism_jax.reports.paper.sizes import Size


def environments(size: Size, **options: Any) -> pd.DataFrame:
    rows = []
    for name in envs.PAPER_NAMES:
        env = envs.paper(name)
        verdict = theory.check(env)
        row = {
            "environment": name,
            "value": verdict.value,
            "gap": verdict.gap,
            "prism": verdict.holds,
            "consistent": theory.consistency(env).holds,
            "reversals": len(theory.reversals(env, limit=env.n**2)),
            "has_cycle": bool(theory.cycles(env, limit=1)),
            "horizon": size.table1.horizon,
            "theorem3_bound": theory.regret_bound(env, size.table1.horizon),
        }
        rows.append(row)
    return pd.DataFrame(rows)


def lemmas(size: Size, **options: Any) -> pd.DataFrame:
    effort = size.lemmas._asdict()
    tables = {
        name: theory.lemmas(envs.paper(name), **effort, **options).table for name in size.lemmas_on
    }
    return pd.concat(tables, names=["environment"]).reset_index().assign(**effort)


def say_lemmas(table: pd.DataFrame) -> str:
    first, where = table.iloc[0], ", ".join(table.environment.unique())
    return (
        f"The lowest share of runs in which a lemma held is {table.held.min():.2%} "
        f"({first.runs:,} runs of {first.horizon:,} rounds on {where})."
    )
