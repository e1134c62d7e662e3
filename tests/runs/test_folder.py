import pytest

from tests.support.recipes import record, write_recipe


@pytest.mark.parametrize("at_a_line_s_end", [True, False])
def test_a_predictions_file_that_was_cut_short_is_made_again(cli, tiny, tmp_path, at_a_line_s_end):
    recipe, run = write_recipe(tmp_path, tiny(), train=None), tmp_path / "run"
    assert cli("run", recipe).status == 0
    (file,) = run.glob("predictions/*.fol.*")
    whole, scores = file.read_bytes(), record(run / "results.json")["scores"]
    file.write_bytes(b"".join(whole.splitlines(keepends=True)[:3]) if at_a_line_s_end else whole[:-9])
    assert cli("run", recipe).err.count("Scoring untuned") == 1
    assert (file.read_bytes(), record(run / "results.json")["scores"]) == (whole, scores)
    file.write_bytes(whole.replace(b"\n", b"\r\n"))
    assert "Scoring" not in cli("run", recipe).err
