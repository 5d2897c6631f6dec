from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from longgame.audit.report import write_report
from longgame.audit.results import Audit, Check

PIECES = ["<b>", "</td>", "[a](b)", "![a](b)", "|", "\n", "# ", "`", "*", "_", "\\", "&lt;", "\x1b"]
PIECES += ["http://a.b", "www.a.b", "~~", "- ", "1. ", "> ", "x", " ", "---", "="]


def structure(text, folder):
    check = Check("a.b", "fail", [text, text], {text: [{text: text}], "x": text}, text)
    report = write_report(Audit(text, [check], f"x {text}"), folder).read_text()
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(report)
    inline = [child.type for token in tokens for child in token.children or []]
    assert "\x1b" not in report
    return [token.type for token in tokens], [kind for kind in inline if kind != "text"]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join))
def test_a_servers_text_never_changes_the_reports_structure(tmp_path_factory, text):
    folder = tmp_path_factory.getbasetemp()
    assert structure(f"{text}z", folder) == structure("z", folder)


def test_an_audit_that_judged_nothing_or_could_not_finish_does_not_pass():
    skipped, broken, fine = (Check(s, s, ["why"]) for s in ("skip", "error", "pass"))
    assert Audit("t", [skipped], "").problem == "Nothing could be judged."
    assert not Audit("t", [broken, fine], "").passed
    assert Audit("t", [broken, fine, skipped], "", allowed=["error"]).passed
