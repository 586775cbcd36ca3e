import pytest

from affectboard.runtime.markdown import first_paragraph, render, split_title


def html(text):
    return render(text).html


def test_maths_becomes_mathml():
    inline, block = html(r"Let $x^2$ be"), html("$$\n\\frac{a}{b} < \\pi\n$$")
    assert '<math display="inline"><mrow><msup><mi>x</mi><mn>2</mn></msup>' in inline
    assert '<math display="block">' in block
    assert "<mfrac>" in block and "<mo>&lt;</mo><mi>π</mi>" in block


def test_prices_are_no_maths():
    assert html("Prizes of $500 and $1,000.") == "<p>Prizes of $500 and $1,000.</p>\n"


@pytest.mark.parametrize("formula", [r"x^", r"\def\a{b}\a", "x" * 2001, r"a \\ b"])
def test_a_formula_that_cannot_be_set_is_shown_as_typed(formula):
    assert f"<code>${formula}$</code>" in html(f"${formula}$")


@pytest.mark.parametrize(
    ("name", "equals"), [("aligned", "&="), ("gathered", "="), ("gather*", "=")]
)
def test_a_formula_of_several_lines_keeps_them(name, equals):
    shown = html(rf"$$\begin{{{name}}} a {equals} b \\ c {equals} d \end{{{name}}}$$")
    assert shown.count("<mtr>") == 2 and "&amp;" not in shown


def test_a_bare_address_is_a_link_and_a_files_name_is_not():
    shown = html("See https://example.org/a_b_c, README.md and run.py.")
    assert shown.count("<a ") == 1 and 'href="https://example.org/a_b_c"' in shown


def test_short_rows_are_filled_up_but_cannot_multiply_a_text():
    assert html("| a | b | c |\n| - | - | - |\n| x |").count("<td>") == 3
    text = "|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "a\n" * 250
    assert len(html(text)) < 2 * len(text)


def test_a_table_keeps_its_alignment_without_a_style():
    table = html("| a | b |\n| --- | ---: |\n| x | 1 |")
    assert table.startswith('<div class="scroll" tabindex="0"><table>')
    assert '<td class="right">1</td>' in table


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x>",
        r"$\text{<script>alert(1)</script><img src=x>}$",
        r"$\href{javascript:alert(1)}{x}$",
        "[x](javascript:alert(1))",
    ],
)
def test_text_stays_text(text):
    assert not any(part in html(text) for part in ("<script", "<img", "href="))


def test_a_picture_from_elsewhere_becomes_a_link():
    shown = html("![A plot](https://example.org/plot.png)")
    assert '<a href="https://example.org/plot.png"' in shown and ">A plot</a>" in shown
    assert "<img" not in shown and "!" not in shown


def test_a_long_link_that_is_used_often_does_not_multiply_the_text():
    for definition in ("https://example.org/" + "a" * 5000, f'/ "{"a" * 5000}"'):
        text = f"[a]: {definition}\n\n" + "[a] ![a] " * 200
        assert len(html(text)) < 3 * len(text)


def test_the_title_and_the_first_words_are_plain():
    text = "# The *rules*\n\n![](a.png)\n\nRead [these](x.md)\nfirst."
    assert split_title(text) == ("The rules", text.partition("\n\n")[2])
    assert first_paragraph(text) == "Read these first."
