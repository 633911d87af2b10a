"""Graphs that others wrote, as agents."""

import json
import pickle
from contextlib import nullcontext

import kuhn_poker
import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from vandtia_env import evaluate, load_agent, vandatta_v0
from vandtia_env.agents import onnx_agent
from vandtia_env.agents.loading import game_of
from vandtia_env.errors import CheckpointError

GAME = vandatta_v0.GAME
INPUTS = f"float[n, {GAME.layout.size}] observation, float[n, 68] action_mask"
TRUE = "t = Constant<value = bool {1}>()"
WEIGHTS = np.log(np.arange(1, 69, dtype=np.float32))


def graph(
    body="logits = Add(action_mask, w)", inputs=INPUTS, outputs="float[n, m] logits", w=WEIGHTS
):
    header = '<ir_version: 10, opset_import: ["" : 18, "mine" : 1, "com.microsoft" : 1]>'
    model = onnx.parser.parse_model(f"{header} agent ({inputs}) => ({outputs}) {{ {body} }}")
    model.graph.initializer.append(numpy_helper.from_array(w, "w"))
    return model


@pytest.fixture
def load(tmp_path):
    def loaded(model, game="vandatta", **arguments):
        content = model if isinstance(model, bytes) else model.SerializeToString()
        (tmp_path / "a.onnx").write_bytes(content)
        return load_agent(tmp_path / "a.onnx", game=game, **arguments)

    return loaded


def turns(count):
    """The moves 0 and 2 are legal, with the weights 1 and 3."""
    masks = np.zeros((count, 68), np.int8)
    masks[:, [0, 2]] = 1
    return {
        "observation": vandatta_v0.batch(count, seed=0).reset().observation,
        "action_mask": masks,
    }


def test_it_samples_the_legal_moves_by_the_logits(load):
    agent, seen = load(graph(), seed=1), turns(2_000)
    twin = pickle.loads(pickle.dumps(agent))
    actions = agent.act(seen)
    assert set(actions) == {0, 2}
    assert np.mean(actions == 2) == pytest.approx(0.75, abs=0.03)
    assert np.array_equal(twin.act(seen), actions)
    assert set(load(graph(), temperature=0).act(seen)) == {2}
    probabilities, value = agent.assess({name: rows[0] for name, rows in seen.items()})
    assert probabilities[:3] == pytest.approx([0.25, 0, 0.75])
    assert np.isnan(value)


def test_a_graph_for_one_game_at_a_time_with_a_flag_mask_and_a_value_plays_too(load):
    body = "m = Cast<to = 1>(action_mask) logits = Add(m, w) value = ReduceSum(m)"
    inputs = f"float[1, {GAME.layout.size}] observation, bool[1, 68] action_mask"
    agent = load(graph(body, inputs, "float[1, 68] logits, float[1, 1] value"))
    assert agent.assess(turns(3))[1].tolist() == [2, 2, 2]


def test_it_gets_the_history_that_its_graph_asks_for(load):
    body = """logits = Add(action_mask, w) axes = Constant<value_ints = [1, 2]>()
        value = ReduceSum<keepdims = 0>(history, axes)"""
    agent = load(
        graph(body, f"{INPUTS}, float[n, 4, 5] history", "float[n, 68] logits, float[n] value")
    )
    assert agent.history == 4
    history = np.arange(30).reshape(1, 6, 5)
    assert agent.assess(turns(1) | {"history": history})[1] == [history[0, 2:].sum()]
    assert evaluate(agent, game=GAME, games=8, max_moves=40).games == 8


def adding_up(name, kind):
    """A graph whose value is the sum of one input, which has this type."""
    shapes = {"observation": GAME.layout.size, "action_mask": 68, "history": "4, 5"}
    inputs = (f"{kind if it == name else 'float'}[n, {shape}] {it}" for it, shape in shapes.items())
    body = f"""m = Cast<to = 1>(action_mask) logits = Add(m, w) x = Cast<to = 1>({name})
        rows = Flatten(x) axes = Constant<value_ints = [1]>() value = ReduceSum(rows, axes)"""
    return graph(body, ", ".join(inputs), "float[n, 68] logits, float[n, 1] value")


WIDE = ["float16", "double", "int16", "int32", "int64", "uint16", "uint32", "uint64"]
NARROW = ["bfloat16", "int8", "uint8"]


@pytest.mark.parametrize(
    ("name", "kinds"),
    [("observation", WIDE + NARROW), ("action_mask", [*WIDE, *NARROW, "bool"]), ("history", WIDE)],
)
def test_an_input_of_any_type_that_holds_its_numbers_gets_them(load, name, kinds):
    seen = turns(2) | {"history": np.tile(GAME.history.high, (2, 4, 1))}
    seen["observation"][0] = GAME.layout.high
    for kind in kinds:
        values = load(adding_up(name, kind)).assess(seen)[1]
        assert values.tolist() == seen[name].reshape(2, -1).sum(axis=1).tolist(), kind


@pytest.mark.parametrize(
    ("name", "kind"), [("observation", "bool"), *(("history", it) for it in [*NARROW, "bool"])]
)
def test_an_input_that_is_too_narrow_is_refused(load, name, kind):
    with pytest.raises(CheckpointError, match=f"{name} is {kind}, which cannot hold the numbers"):
        load(adding_up(name, kind))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("dtype", [np.float16, np.float64, np.int32, np.int64])
def test_logits_may_be_of_any_type_with_its_lowest_number_for_an_illegal_move(load, dtype):
    logits = np.arange(68, dtype=dtype)
    logits[1] = (np.finfo if logits.dtype.kind == "f" else np.iinfo)(dtype).min
    kind = logits.dtype.name.replace("float64", "double")
    body = "shape = Shape(action_mask) logits = Expand(w, shape)"
    agent = load(graph(body, outputs=f"{kind}[n, 68] logits", w=logits))
    assert agent.assess(turns(1))[0][0, 2] == pytest.approx(1 / (1 + np.exp(-2)))


@pytest.mark.parametrize(
    ("made", "cause"),
    [
        ({"inputs": f"{INPUTS}, float[n, 3] state"}, "this one has .*state"),
        ({"inputs": "float[n, 68] action_mask"}, "has the inputs observation"),
        ({"inputs": "float[n, 7] observation, float[n, 68] action_mask"}, "of 7 numbers"),
        ({"inputs": INPUTS.replace("68", "1")}, "action_mask has 1 columns"),
        ({"inputs": INPUTS.replace("[n", "[8")}, "exactly 8 games"),
        ({"inputs": INPUTS.replace("[n,", "[n, 1,", 1)}, "a row a game"),
        ({"inputs": INPUTS.replace("float", "string", 1)}, "should be float32"),
        ({"inputs": f"{INPUTS}, float[n, k, 5] history"}, "fixed length"),
        ({"inputs": f"{INPUTS}, float[n, 3, 4] history"}, "history has 4 columns"),
        ({"body": "y = Abs(action_mask)", "outputs": "float[n, m] y"}, "no output logits"),
        (
            {"body": "logits = Cast<to = 16>(action_mask)", "outputs": "bfloat16[n, m] logits"},
            "logits should be float32, not bfloat16",
        ),
        ({"body": "logits = Abs(observation)"}, "logits has the shape"),
        ({"body": "logits = Abs(nothing)"}, "not a valid ONNX graph"),
        ({"body": "logits = mine.Run(action_mask)"}, "custom operator 'mine.Run'"),
        ({"body": "logits = com.microsoft.Gelu(action_mask)"}, "custom operator"),
        ({"w": WEIGHTS * np.nan}, "NaN"),
        ({"w": WEIGHTS - np.inf}, "infinity"),
    ],
)
def test_a_foreign_graph_is_refused_with_the_cause(load, made, cause, capfd):
    with pytest.raises(CheckpointError, match=f"a.onnx: .*{cause}"):
        load(graph(**made)).act(turns(3))
    assert capfd.readouterr().err == ""


def test_another_games_graph_is_refused(load):
    with pytest.raises(CheckpointError, match="for Vändåtta, not for Vändtia"):
        load(graph(), game="vandtia")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 2}, "newer"),
        ({"layout": "0"}, "another layout"),
        ({"game": "x"}, "game"),
    ],
)
def test_our_metadata_is_checked(load, changes, cause):
    model, metadata = graph(), {"format_version": 1, "package_version": "0.1.0"}
    metadata |= {"game": GAME.short_id, "layout": GAME.layout.digest}
    onnx.helper.set_model_props(model, {"vandtia_env": json.dumps(metadata | changes)})
    with pytest.raises(CheckpointError, match=cause):
        load(model)


def test_a_damaged_file_is_refused(load):
    whole = graph().SerializeToString()
    for content in (b"", b"hello", whole[:3], whole[: len(whole) // 2], whole[:-1], whole[::-1]):
        with pytest.raises(CheckpointError, match=r"a\.onnx: .*(empty|damaged)"):
            load(content)


@pytest.mark.parametrize("place", ["initializer", "constant", "branch"])
def test_a_graph_may_not_read_another_file(load, place, tmp_path, monkeypatch):
    constant = "Constant<value = float[1] {0}>()"
    branch = f"b () => (float[1] k) {{ k = {constant} }}"
    choice = f"{TRUE} c = If(t) <then_branch = {branch}, else_branch = {branch}>"
    bodies = {"initializer": "c = Abs(w)", "constant": f"c = {constant}", "branch": choice}
    model = graph(f"{bodies[place]} logits = Add(action_mask, c)")
    load(model)
    holder = model.graph.node[-2].attribute[0] if place != "initializer" else None
    holder = holder.g.node[0].attribute[0] if place == "branch" else holder
    tensor = holder.t if holder else model.graph.initializer[0]
    (tmp_path / "weights").write_bytes(WEIGHTS.tobytes())
    monkeypatch.chdir(tmp_path)
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="weights")
    with pytest.raises(CheckpointError, match="may not read other files"):
        load(model)


@pytest.mark.parametrize(
    ("domain", "inside", "is_refused"),
    [("mine", "Abs", False), ("mine", "mine.Other", True), ("com.microsoft", "Abs", True)],
)
def test_its_own_functions_may_hold_standard_operators_only(load, domain, inside, is_refused):
    model = graph(f"logits = {domain}.Gelu(action_mask)")
    header = f'<domain: "{domain}", opset_import: ["" : 18, "mine" : 1]>'
    function = onnx.parser.parse_function(f"{header} Gelu (x) => (y) {{ y = {inside}(x) }}")
    model.functions.append(function)
    with pytest.raises(CheckpointError, match="custom operator") if is_refused else nullcontext():
        load(model)


def test_subgraphs_of_any_depth_are_refused_without_a_crash(load):
    model = graph()
    inner = model.graph
    for _ in range(500):
        inner = inner.node.add(op_type="If").attribute.add(name="then_branch").g
    inner.node.add(op_type="Run", domain="mine")
    with pytest.raises(CheckpointError, match=r"damaged|custom operator"):
        load(model)


def test_an_outside_game_s_graph_is_known_by_its_width(load, tmp_path):
    game = kuhn_poker.GAME
    inputs = f"float[n, {game.layout.size}] observation, float[n, {len(game.moves)}] action_mask"
    agent = load(graph(inputs=inputs, w=WEIGHTS[: len(game.moves)]), game="kuhn")
    assert agent.game is game_of(tmp_path / "a.onnx") is game
    assert evaluate(agent, "random", game=game, games=8).games == 8


def test_a_loop_with_no_end_is_stopped(load, monkeypatch):
    monkeypatch.setattr(onnx_agent, "MAX_SECONDS", 0.05)
    step = """step (int64 i, bool c, float[n, 68] x) => (bool d, float[n, 68] y)
        { d = Identity(c) y = Abs(x) }"""
    body = f'{TRUE} logits = Loop("", t, action_mask) <body = {step}>'
    with pytest.raises(CheckpointError, match="took over"):
        load(graph(body))
