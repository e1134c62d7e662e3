import re
from dataclasses import replace
from statistics import fmean, stdev

import numpy as np

from srllm import Comparison
from srllm.runs.compare import tabulate
from tests.support.studies import simulate


def study(seeds):
    design = {"structures": ("amr", "amr_shuffled"), "gain": 3}
    return simulate(np.random.default_rng(0), rows=500, seeds=seeds, seed_spread=0.05, **design)


def test_a_table_has_mean_and_spread_the_best_in_bold_and_a_mark_for_each_control():
    observations = study(seeds=3)
    scores = [100 * one.tally.counts[:, 0].mean() for one in observations if one.system.condition == "amr"]
    mean, spread = f"{fmean(scores):.1f}", f"{stdev(scores):.1f}"
    found = Comparison(tabulate(observations, None, []))
    markdown, latex = found.to_markdown(), found.to_latex()
    assert f"| Tuning with AMR | **{mean}** ± {spread}†‡ |" in markdown and markdown.count("**") == 2
    assert rf"Tuning with AMR & \textbf{{{mean}}} $\pm$ {spread}$^\dagger$$^\ddagger$ \\" in latex
    assert "standard deviation over 3 seeds" in latex and latex.isascii()


def test_a_bold_score_that_is_no_finding_is_said_to_be_none():
    null = simulate(np.random.default_rng(0), rows=100, seeds=3, seed_spread=0.1)
    said = [Comparison(tabulate(one, None, [])).to_latex() for one in (null, study(seeds=3))]
    assert ["No tested difference is significant" in latex for latex in said] == [True, False]


def test_a_setting_that_is_a_list_is_not_read_as_the_height_of_a_line_break():
    lists = [replace(one, labels={"betas": f"[{one.system.condition}]"}) for one in study(seeds=1)]
    assert "\\\\\n{}[amr] & Tuning with AMR" in Comparison(tabulate(lists, None, [])).to_latex()


def test_advice_stays_out_of_the_caption_and_one_seed_shows_its_interval():
    latex = Comparison(tabulate(study(seeds=1), None, [])).to_latex()
    assert re.search(r"Tuning on text alone & [\d.]+ \[[\d.]+, [\d.]+\] \\\\", latex)
    (advice,) = (line for line in latex.splitlines() if "`grid`" in line)
    assert advice.startswith("% Tuning on text alone, tuning with AMR and tuning with shuffled AMR: trained with one")
