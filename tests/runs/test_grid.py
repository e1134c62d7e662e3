import pytest

from srllm import RecipeError
from srllm.runs.grid import load_plan
from srllm.runs.recipe import load_recipe
from srllm.runs.systems import TUNED, UNTUNED, System
from tests.support.recipes import write_recipe


@pytest.fixture
def cells(tmp_path):
    def load(grid, *overrides, **sections):
        study = load_plan(write_recipe(tmp_path, "some/model", grid=grid, **sections), overrides)
        return {cell.name: cell.recipe for cell in study.cells}

    return load


def test_each_seed_gets_one_text_only_control_and_each_structure_its_shuffled_one(cells, tmp_path):
    found = cells({"data.structure": ["amr", "pst+fol"], "data.sr_ratio": [1], "seed": [7], "shuffled_control": True})
    assert list(found) == [
        "structure=none,seed=7",
        "structure=amr,sr_ratio=1,seed=7",
        "structure=amr_shuffled,sr_ratio=1,seed=7",
        "structure=pst+fol,sr_ratio=1,seed=7",
        "structure=pst_shuffled+fol_shuffled,sr_ratio=1,seed=7",
    ]
    control, amr, *_ = found.values()
    assert (control.data.structure, control.train, control.seed) == ([], amr.train, 7)
    assert amr.output_dir == str(tmp_path / "run" / "structure=amr,sr_ratio=1,seed=7")


def test_a_prompted_cell_is_its_own_control_unless_it_leaves_plain_text_out(cells):
    assert list(cells({"seed": [1]}, train=None)) == ["structure=fol,seed=1"]
    control, _, shuffled = cells({"shuffled_control": True}, train=None, eval={"conditions": "fol"}).values()
    assert (control.eval.conditions, shuffled.eval.conditions) == (None, ["fol_shuffled"])


def test_a_control_has_no_step_that_needs_a_structure(cells):
    control, _ = cells({}, "data.structure=amr", "eval.prompting=amrcoc", "pretrain.files.amr=graphs.txt").values()
    assert (control.eval.prompting.name, control.pretrain) == ("zero_shot", None)


def test_a_cell_without_a_structure_is_the_control_and_not_its_twin(cells):
    grid = {"data.structure": ["none", "pst"], "data.sr_ratio": [0.3, 1]}
    found = cells(grid, "data.parser=spacy", "eval.conditions=pst")
    assert list(found) == ["structure=none", "structure=pst,sr_ratio=0.3", "structure=pst,sr_ratio=1"]


def test_pretraining_on_files_has_a_control_although_no_row_has_a_structure(cells):
    corpus = ["pretrain.files.amr=graphs.txt", "pretrain.packing=true"]
    assert len(cells({"data.structure": ["amr", "none"]}, *corpus)) == 3
    found = cells({}, "data.structure=none", *corpus)
    assert {name: bool(recipe.pretrain) for name, recipe in found.items()} == {
        "structure=none,pretrain=none": False,
        "structure=none": True,
    }


def systems(recipe):
    models = [TUNED] * recipe.trains + [UNTUNED] * (recipe.eval.baseline or not recipe.trains)
    conditions = recipe.eval.conditions or ["none", *recipe.data.structure]
    return {System.of(recipe, model, condition) for model in models for condition in conditions}


@pytest.mark.parametrize(
    "overrides",
    [
        ["eval.conditions=amr", "eval.prompting=amrcoc", "eval.decoding.top_p=0.9"],
        ["train=null", "eval.conditions=amr", "data.parser=some/parser", "data.refiner=some/refiner"],
        ["train=null", "pretrain.files.amr=graphs.txt", "model.use_peft=true", "early_stopping=true"],
        ["pretrain.files.amr=graphs.txt", "eval.baseline=false"],
        ["pretrain={}", "eval.prompting=one_shot"],
    ],
)
def test_the_controls_that_a_grid_adds_are_those_that_a_comparison_looks_for(cells, overrides):
    grid = {"data.structure": ["amr"], "data.sr_ratio": [0, 1], "shuffled_control": True}
    found = set().union(*map(systems, cells(grid, *overrides).values()))
    tested = [system for system in found if system.has_structure]
    assert tested and {control for one in tested for control in (one.text_only(), one.shuffled())} <= found


def test_equal_settings_that_are_written_differently_are_one_system(tmp_path):
    path = write_recipe(tmp_path, "some/model", eval={"decoding": {"max_new_tokens": 9}})

    def system(*overrides):
        return System.of(load_recipe(path, overrides), TUNED, "none")

    assert system("train.num_train_epochs=3") == system("train.num_train_epochs=3.0", "eval.decoding.temperature=0")
    assert len({system(), system("train.num_train_epochs=3.5"), system("eval.decoding.temperature=1")}) == 3


def test_pretraining_on_the_rows_themselves_stays_in_the_control(cells):
    control, cell = cells({}, "pretrain.max_steps=3").values()
    assert control.pretrain == cell.pretrain == {"max_steps": 3}


def test_named_settings_vary_keys_together(cells):
    grid = {"way": {"ask": {"train": None}, "slow": {"train.max_steps": 9, "seed": 3}}, "train.learning_rate": [1, 2]}
    found = cells(grid, "data.structure=none")
    assert list(found) == [
        f"structure=none,way={way}" for way in ("ask,learning_rate=1", "slow,learning_rate=1", "slow,learning_rate=2")
    ]
    assert [(one.seed, one.train and one.train["max_steps"]) for one in found.values()] == [(42, None), (3, 9), (3, 9)]


def test_a_cell_keeps_its_name_when_the_grid_grows(cells):
    served = {"server": "http://127.0.0.1:1/v1", "name": "m"}
    few = cells({"model": ["a/b", served]}, train=None)
    more = cells({"model": [served | {"retries": 1}, "c", served, "a/b"]}, train=None)
    assert "structure=fol,model=a_b" in few and few.keys() < more.keys() and len(more) == 4


def test_the_command_line_has_the_last_word(cells):
    grid = {"seed": [1, 2], "way": {"ask": {"train": None}, "v1.5": {"train.max_steps": 9}}}
    found = cells(grid, "seed=2", "train.max_steps=4", "data.structure=none")
    assert {name: one.train and one.train["max_steps"] for name, one in found.items()} == {
        "structure=none,seed=2,way=ask": None,
        "structure=none,seed=2,way=v1.5": 4,
    }
    assert list(cells(grid, "grid.seed=null", "grid.way.v1.5=null", "grid.data.structure=[amr]")) == [
        "structure=amr,way=ask"
    ]
    named = {"model": {"big": {"model": "a/big"}, "small": {"model": "a/small"}}}
    assert list(cells(named, "model=mine", train=None)) == ["structure=fol,model=mine"]
    assert not any(one.trains for one in cells({"train.max_steps": [1, 2]}, "train=null").values())


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"data.structure": ["amr", "amrr"]}, "in the cell structure=amrr, data.structure: unknown structure 'amrr'"),
        ({"train.learning_rat": [1]}, "Did you mean 'learning_rate'?"),
        ({"seeds": [1, 2]}, "Did you mean 'seed'?"),
        ({"data": {"structure": ["amr"]}}, "Give a dotted key a list"),
        ({"seed": []}, "has no values"),
        ({"seed": None}, "has no values"),
        ({"seed": [1, 1]}, "has 1 twice"),
        ({"output_dir": ["a"]}, "cannot vary output_dir"),
        ({"seed": [1], "way": {"a": {"seed": 2}}}, "Vary it in one place"),
        ({"shuffled_control": "yes"}, "should be true or false"),
        ({"data.tasks.3.max_rows": [1]}, "a list of 1"),
        ({"train.packing": [True]}, "more steps than the text-only control's"),
        ({"way": {"a": {"pretrain.packing": True}}}, "grid.way: packed rows"),
        (["seed"], "should be a mapping"),
    ],
)
def test_a_wrong_grid_is_named_with_its_line(cells, grid, message):
    with pytest.raises(RecipeError, match=r"recipe\.yaml:\d+: ") as caught:
        cells(grid)
    assert message in str(caught.value)


def test_where_one_run_is_needed_a_grid_is_refused_or_removed(tmp_path):
    path = write_recipe(tmp_path, grid={"seed": [1, 2]})
    with pytest.raises(RecipeError, match="makes a study of many runs"):
        load_recipe(path)
    assert load_plan(path, ["grid=null"]).seed == 42
