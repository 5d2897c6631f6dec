import pytest

from longgame.core.grammar import Grammar, Rota
from longgame.core.seeds import Stream

GRAMMAR = Grammar(
    {
        "report": ["{Who} [has|[badly |]wants] {thing}.", "*Word is, {who} wants {thing}."],
        "thing": ["{what}"],
    }
)


def written(held_out, what="ice"):
    return {
        GRAMMAR.write("report", Stream(seed, "prose"), held_out=held_out, who="the DA", what=what)
        for seed in range(200)
    }


def test_training_seeds_never_show_a_marked_phrasing():
    assert written(False) == {"The DA has ice.", "The DA wants ice.", "The DA badly wants ice."}
    assert written(True) - written(False) == {"Word is, the DA wants ice."}


def test_a_rota_uses_every_phrasing_before_it_repeats_one():
    grammar = Grammar({"letter": list("abcde")})
    orders = {
        "".join(grammar.write("letter", Rota(seed, "letter", n), held_out=False) for n in range(5))
        for seed in range(20)
    }
    assert len(orders) > 10
    assert {"".join(sorted(order)) for order in orders} == {"abcde"}


def test_a_fact_stays_text():
    assert all(text.endswith(" {who} [a|b].") for text in written(True, "{who} [a|b]"))


def test_a_symbol_needs_a_phrasing_for_training():
    with pytest.raises(ValueError, match="No phrasing of report"):
        Grammar({"report": ["*Only this."]})
