import pytest

from srllm import RecipeError
from srllm.core.config import dump_yaml, load_yaml


def test_scalars_are_what_people_mean():
    assert load_yaml("[no, on, 1e-4, 007, 10_000, true, null, 12:30]") == [
        "no",
        "on",
        1e-4,
        "007",
        10000,
        True,
        None,
        "12:30",
    ]


def test_text_survives_a_round_trip():
    values = ["no", "1e-4", "007", "null", "true", "", 1e-5, "猫"]
    assert load_yaml(dump_yaml(values)) == values


def test_a_repeated_key_is_an_error():
    with pytest.raises(RecipeError, match=r"r\.yaml:3: .*'seed' stands twice"):
        load_yaml("seed: 1\ndata: 2\nseed: 3\n", "r.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("&a [*a]", "an alias within its own anchor"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)), "over 200,000 values"),
        ("!!timestamp soon", "the tag !!timestamp is not read"),
        ("!!map [a]", "expected a mapping"),
        ('"\\UFFFFFFFF"', "is not valid YAML"),
        *(
            (text, "a value does not fit")
            for text in ("!!int x", "!!bool x", "!!float", "9" * 5000, r'"\0"', r'"\ud83d"')
        ),
    ],
    ids=lambda text: text[:12],
)
def test_what_no_setting_could_hold_is_refused(text, message):
    with pytest.raises(RecipeError, match=message):
        load_yaml(text)
