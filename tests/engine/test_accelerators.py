"""What can be checked of the accelerator paths without one. On a GPU the rest of the suite does."""

import re
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from check_reference import compare, rows
from support import UCB, slope

import prism_jax as pj
from prism_jax.core.x64 import enable_x64
from prism_jax.engine import arguments, jaxprs, platforms, stepping
from prism_jax.engine.rounds import Tile
from prism_jax.engine.simulation import checked_task

RUNS = 128
MODELS = {
    "mnl": lambda: pj.envs.paper("mnl"),
    "independent": lambda: pj.envs.independent(slope(7), 3),
    "table": lambda: pj.envs.paper("random_utility"),
    "table of coins": lambda: pj.envs.paper("camera", "independent"),
    "flat gap": lambda: pj.envs.flat_gap(6, 2, 0.1),
    "mixed": lambda: pj.envs.mixed_mnl([slope(5), slope(5) ** 2], [0.4, 0.6], 2),
    "batch of tables": lambda: pj.envs.random_prism(6, 4, instances=3, bound=2),
    "batch of mnl": lambda: pj.envs.stack(pj.envs.mnl(slope(5) ** p, 2) for p in (1, 2, 3)),
    "large mnl": lambda: pj.envs.mnl(slope(300), 3),
    "large random utility": lambda: pj.envs.random_utility(slope(70), 40),
    "ratings": lambda: pj.envs.ratings(pj.envs.paper("camera")),
    "large table": lambda: pj.envs.random_prism(200, 2),
}


def tile_of(env, learner):
    run = np.arange(RUNS)
    instance, seed = run % (env.instances or 1), np.zeros(2, np.uint32)
    fields = arguments.environment(env), learner, {}, 1000, seed, instance, run
    return Tile(*arguments.narrowed(fields))


def traced(tile, settings):
    advance = jax.jit(partial(stepping.advance, settings=settings))
    return advance.trace(tile, jax.eval_shape(Tile.start, tile), np.int32(0), np.ones(4, np.int32))


def imprecise_products(text):
    return [line for line in re.findall(r"dot_general.*", text) if "[HIGHEST, HIGHEST]" not in line]


def test_products_at_the_default_precision_would_be_noticed():
    for precision, noticed in (None, True), ("highest", False):
        lowered = jax.jit(partial(jnp.dot, precision=precision)).lower(np.eye(2), np.eye(2))
        assert bool(imprecise_products(lowered.as_text())) == noticed


PAIRS = [(model, "UCB") for model in MODELS] + [
    (model, learner)
    for learner in pj.learners.__all__
    for model in ("mixed", "ratings")
    if not getattr(pj.learners, learner)().objection(MODELS[model]())
]


@pytest.mark.parametrize(("model", "learner"), sorted(set(PAIRS)))
def test_every_learner_and_model_lowers_for_cuda_and_tpu(model, learner):
    tile = tile_of(MODELS[model](), getattr(pj.learners, learner)())
    program = traced(tile, platforms.ACCELERATOR)
    for platform in "cuda", "tpu":
        text = program.lower(lowering_platforms=(platform,)).as_text()
        assert not re.search(r"xla_cpu|inlineable|callback|[x<]f64>", text)
        assert not imprecise_products(text)


def test_no_cpu_option_reaches_an_accelerator():
    class Device:
        platform = "tpu"

    assert any("cpu" in name for name, _ in platforms.CPU.compiler_options)
    assert "cpu" not in repr(platforms.settings_for(Device))


@pytest.mark.parametrize("model", MODELS)
def test_algorithm_1s_round_suits_an_accelerator(model):
    tile = tile_of(MODELS[model](), UCB)
    labels = np.zeros((tile.env.n, RUNS), np.int32)
    state = jax.eval_shape(Tile.start, tile)

    def trace():
        return jax.make_jaxpr(lambda tile, *rest: tile.player(labels)(*rest))(
            tile, state, np.int32(1)
        )

    program = trace()
    names = jaxprs.primitives(program)
    assert "rsqrt" in names
    assert not [name for name in names if name == "while" or "callback" in name]
    assert not re.search(r"[fiu]64\[", str(program))
    # Even in 64-bit mode, only Python's own scalars are float64, and they are narrowed at once.
    with enable_x64():
        assert not re.search(r"f64\[\d", str(trace()))


@pytest.mark.parametrize(("name", "row"), list(rows(1000)))
def test_the_accelerator_settings_match_the_reference(name, row, monkeypatch):
    monkeypatch.setattr(platforms, "settings_for", lambda _: platforms.ACCELERATOR)
    ours = compare(name, row, runs=4096)
    assert ours.agrees, ours


def test_a_tile_is_cut_to_fit_the_device():
    env, settings = pj.envs.mnl(slope(20), 5), platforms.ACCELERATOR
    light, heavy = (
        stepping.Stepping(checked_task(env, one, "", 1000, 0, 200, (), "step"), 10**6, settings)
        for one in (UCB, pj.learners.ESCB1())
    )
    assert light.width == settings.max_runs
    assert 4 * 5 * 15_504 * heavy.width < heavy.bytes < 1.1 * settings.tile_bytes


def test_leaps_stay_on_the_cpu_beside_an_accelerator(monkeypatch):
    class Device:
        platform = device_kind = "tpu"

    monkeypatch.setattr(platforms, "devices", lambda: [Device])
    env, settings = pj.envs.paper("camera"), {"horizon": 100, "runs": 2, "method": "leap"}
    assert pj.simulate(env, UCB, **settings).device == "cpu"
    assert pj.sweep(env, {}, UCB, **settings).device == "cpu"
