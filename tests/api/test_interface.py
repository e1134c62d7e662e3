"""What holds for every public name."""

import doctest
import inspect
import logging
import subprocess
import sys
import warnings

import pytest

import srllm
from srllm.core.logging import progress, public, warn
from tests.support.cards import ROOT
from tests.support.hub import stand_in_hub
from tests.support.recipes import write_recipe
from tests.support.stand_in import in_turn, stand_in
from tests.support.tiny import tiny_tokenizer

NAMES = [name for name in srllm.__all__ if not name.endswith(("Error", "Warning", "__"))]


@pytest.fixture(scope="module")
def workplace(tmp_path_factory, tiny):
    """A folder with the recipe ``reviews.yaml``, and its finished run in ``runs/reviews``."""
    folder = tmp_path_factory.mktemp("workplace")
    write_recipe(folder, tiny(), output_dir="runs/reviews")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("SRLLM_CACHE", str(folder / "cache"))
        srllm.run((folder / "recipe.yaml").rename("reviews.yaml"), {"data.tasks.0.license": "CC BY 4.0"})
    return folder


@pytest.mark.parametrize("name", NAMES)
def test_its_examples_run(name, request, tmp_path, monkeypatch):
    member = getattr(srllm, name)
    tests = [test for test in doctest.DocTestFinder().find(member, name, globs={}) if test.examples]
    assert tests, f"{name} has no example"
    needs_run = any("reviews" in example.source for test in tests for example in test.examples)
    monkeypatch.chdir(request.getfixturevalue("workplace") if needs_run else tmp_path)
    runner = doctest.DebugRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    with stand_in(in_turn("The owl hunts.")) as server, stand_in_hub(monkeypatch, tmp_path / "hf"):
        for test in tests:
            test.globs = {"srllm": srllm, "SERVER": server.url, "tokenizer": tiny_tokenizer()}
            try:
                runner.run(test)
            except doctest.DocTestFailure as failure:
                pytest.fail(f"{failure.example.source}gave {failure.got}and not {failure.example.want}")


@pytest.mark.parametrize("name", [name for name in NAMES if inspect.isfunction(getattr(srllm, name))])
def test_a_function_has_types_and_explains_its_arguments(name):
    function = getattr(srllm, name)
    signature = inspect.signature(function)
    assert signature.return_annotation is not signature.empty
    assert [one.name for one in signature.parameters.values() if one.annotation is one.empty] == []
    assert [argument for argument in signature.parameters if argument not in function.__doc__] == []


def test_every_name_is_listed_for_people_and_for_type_checkers():
    source, manual = inspect.getsource(srllm), (ROOT / "docs/reference/python.md").read_text(encoding="utf-8")
    typed = source[source.index("if TYPE_CHECKING:") : source.index("_AREAS")].replace(",", " ").split()
    assert set(srllm._HOMES) == {*NAMES} - {"load_metric"} and set(srllm._HOMES) <= {*typed} & {*dir(srllm)}
    assert [name for name in NAMES if f"`{name}" not in manual and f"srllm.{name}" not in manual] == []


def test_what_needs_no_model_imports_no_torch(tmp_path):
    code = (
        "import sys, srllm\n"
        "assert not {'numpy', 'penman', 'pydantic'} & set(sys.modules)\n"
        "[getattr(srllm, name) for name in srllm.__all__]\n"
        "srllm.describe(['(o / owl)']), srllm.reward('smatch')(['(o / owl)'], ['(o / owl)'])\n"
        "print(*{'torch', 'transformers', 'evaluate', 'typer'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split() == []


def test_a_warning_comes_once_in_each_call_whatever_python_has_shown():
    @public
    def call():
        warn("Mind.", once=True)
        warn("Mind.", once=True)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        for _ in range(2):
            call()
    assert [(one.category, str(one.message)) for one in caught] == [(srllm.SrllmWarning, "Mind.")] * 2


def test_a_notebook_gets_a_bar_unless_the_logger_is_turned_down(monkeypatch, caplog):
    import tqdm.auto

    bars = []

    class Bar(tqdm.auto.tqdm):
        def __enter__(self):
            bars.append(self)
            return self

    @public
    def call():
        with progress("Parsing", 3) as advance:
            advance(2)

    monkeypatch.setattr(tqdm.auto, "tqdm", Bar)
    monkeypatch.setitem(sys.modules, "ipykernel", object())
    call()
    with caplog.at_level(logging.WARNING, "srllm"):
        call()
    assert [(bar.desc, bar.n, bar.total) for bar in bars] == [("Parsing", 2, 3)]
