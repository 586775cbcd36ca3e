import numpy as np
import pytest

from affectboard_scoring.contract.formula import Formula

A, B = np.array([0.5, 2.0, 3.0]), 4.0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a + b * 2 - 1", A + 7),
        ("-a ** 2 / +B", -(A**2) / 4),
        ("(a\n  + b) / 2", (A + 4) / 2),
        ("mean(a, b, 1)", (A + 5) / 3),
        ("min(a, 1) + max(a, 2.5)", [3, 3.5, 4]),
        ("sqrt(abs(-b)) * exp(log(a))", 2 * A),
        ("1 / positive(a - 2)", [np.nan, np.nan, 1]),
        ("1 / (a - 2)", [-2 / 3, np.nan, 1]),
        ("9 ** 9 ** 9 ** 9 * a", [np.nan] * 3),
        ("(-a) ** 0.5", [np.nan] * 3),
        ("+".join("a" * 90), 90 * A),
    ],
)
def test_a_formula_works_on_all_resamples_at_once(text, expected):
    assert Formula(text)({"a": A, "b": B}) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("text", ["a ** 0", "1 ** a", "0 * a", "max(a, 1)", "min(1, a)"])
def test_an_undefined_part_leaves_the_whole_undefined(text):
    assert np.isnan(Formula(text)({"a": np.nan}))


def test_a_name_may_be_a_word_of_python():
    formula = Formula("mean(class, is.uar, as, or_else)")
    assert formula.names == ["class", "is.uar", "as", "or_else"]
    assert formula(dict(zip(formula.names, [1, 2, 3, 6], strict=True))) == 3


@pytest.mark.parametrize(
    "text",
    [
        *("", "a b", "(a", "a +", "a = 1", "a; b", "a\0", "'a'", "f'{a}'", "1j", "...", "a, b"),
        *("a.b.c", "(a + b).real", "a[0]", "[a]", "a < b", "a % b", "a // b", "a ^ 2", "~a"),
        *("a if b else 1", "a or b", "lambda: a", "(b := a)", "[a for a in b]"),
        *("print(a)", "a.sum()", "abs(a, b)", "min()", "min(*a)", "min(a, key=b)", "abs(a)(b)"),
        "a  # the first part\n + b",
        "9" * 400,
        "-" * 499 + "a",
        "+".join("a" * 250),
        "(" * 249 + "a" + ")" * 249,
        "a + " * 10**6 + "a",
    ],
    ids=lambda text: repr(text[:20]),
)
def test_all_else_is_refused(text):
    with pytest.raises(ValueError, match="formula"):
        Formula(text)
