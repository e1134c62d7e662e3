import pytest

from srllm.parsing.language import english_problem, script_problem, scripts_of


@pytest.mark.parametrize(
    "text", ["渡船傍晚靠岸了。", "Паром ушёл.", "Gestern haben wir keinen einzigen Fisch gefangen."]
)
def test_another_language_is_not_english(text):
    assert "not English" in english_problem(text)


@pytest.mark.parametrize(
    "text",
    [
        "Beijing (北京) is large.",
        "Åsa Sjöström met Đặng Thái Sơn.",
        "Mix the vemurafenib with trametinib, cobimetinib, binimetinib and encorafenib.",
        "see www.qzx.example/vbn/mkl/wrt #zzzq @qqzx",
        "42 + 7",
    ],
)
def test_names_jargon_and_addresses_do_not_count(text):
    assert english_problem(text) is None


def test_a_stray_letter_teaches_no_script():
    scripts = scripts_of(["The owl hunts at night."] * 20 + ["α"])
    assert scripts == {"LATIN"}
    assert "Greek script" in script_problem("Η κουκουβάγια", scripts)
