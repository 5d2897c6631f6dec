import csv
import hashlib
import json
import pickle
import signal
from pathlib import Path

from longgame import entries
from support.board import ROOT, WORLDS, brawler, staller
from support.entries import zipped
from support.launcher import has_ended
from support.server import Live, eventually

FORMULA = '=HYPERLINK("x"), <b>Zoë</b>'
DOOR = "open-sesame"


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_whole_competition(board, start, database_url, tmp_path, monkeypatch):
    def told(*arguments, status=0):
        return json.loads(board(*arguments, "--json", status=status).stdout)

    files = {"a.zip": brawler(1), "b.zip": brawler(2), "stalls.zip": staller()}
    for name, content in files.items():
        Path(name).write_bytes(content)
    monkeypatch.setenv("LONGGAME_DB", database_url)
    started = start("serve", "--port=0", f"--token={DOOR}")
    monkeypatch.setenv("LONGGAME_SERVER", started.address)
    server = Live(started.process, started.address, tmp_path)
    with server.http:
        server.http.headers["Authorization"] = f"Bearer {DOOR}"
        assert server.get("/api/competitions")["competitions"] == []

        # Opening.
        terms = "--title=The Cup", "--prize=Glory", "--closes=1h", f"--worlds={WORLDS}"
        opened = board("open", "cup", *terms).stdout
        told("open", "later", *terms, "--opens=1d", "--banks=1,2,3")
        listed = server.get("/api/competitions")["competitions"]
        assert [(each["id"], each["phase"]) for each in listed] == [
            ("later", "upcoming"),
            ("cup", "open"),
        ]
        commitment = listed[1]["commitment"]
        assert commitment in opened
        assert commitment != listed[0]["commitment"]
        tokens = told("issue", "cup", "Ada", "Grace", FORMULA)["tokens"]
        ada, grace, zoe = (f"--token={token}" for token in tokens.values())
        assert "--server-token" in board("show", "cup", status=1).stderr
        monkeypatch.setenv("LONGGAME_SERVER_TOKEN", DOOR)

        # Good and bad archives.
        first = told("submit", "cup", "a.zip", ada)
        assert first["sha256"] == hashlib.sha256(files["a.zip"]).hexdigest()
        assert told("submit", "cup", "a.zip", ada)["id"] == first["id"]
        copy = told("submit", "cup", "a.zip", zoe)
        other = told("submit", "cup", "b.zip", grace)
        trap = zipped({"data.pkl": pickle.dumps(Trap(tmp_path / "sprung"))})
        for content in (trap, b"not a zip"):
            headers = {"Entrant-Token": tokens["Grace"]}
            reply = server.http.post(f"{ROOT}/submissions", content=content, headers=headers)
            assert (reply.status_code, reply.json()["status"]) == (201, "queued")
        stalled = board("submit", "cup", "stalls.zip", "--wait", ada, status=1).stdout
        assert "refused. Disqualified: 12 of 12 games were truncated" in stalled
        assert [
            (each["status"], (each["reason"] or "")[:7])
            for each in told("status", "cup", grace)["submissions"]
        ] == [("scored", ""), ("refused", "Rule 2:"), ("refused", "Rule 1:")]
        assert not (tmp_path / "sprung").exists()
        assert "no submission" in board("status", "cup", first["id"], grace, status=2).stderr
        board("revoke", "cup", "Grace")
        assert "revoked" in board("submit", "cup", "a.zip", grace, status=1).stderr

        # The live board has the figures that an entrant gets at home.
        live = told("show", "cup")
        rows = {row["submission"]: row for row in live["rows"]}
        for sent, file in (first, "a.zip"), (other, "b.zip"):
            home = vars(entries.score(file, worlds=WORLDS))
            for key in ("sha256", "mean_xp", "low", "high", "per_seed"):
                assert rows[sent["id"]][key] == home[key]
        assert rows[first["id"]]["mean_xp"] != rows[other["id"]]["mean_xp"]
        assert rows[copy["id"]]["rank"] == rows[first["id"]]["rank"] + 1
        assert (live["ranked"], live["competition"]["entries"]) == (3, 6)
        assert live["marks"] == {"random": 27, "public_reference": 181}
        assert FORMULA in board("show", "cup").stdout
        sheet = server.http.get(f"{ROOT}/board.csv").text
        assert board("show", "cup", "--csv").stdout == sheet
        assert {row["entrant"] for row in csv.DictReader(sheet.splitlines())} == {
            "Ada",
            "Grace",
            f"'{FORMULA}",
        }
        checks = told("verify", "cup", "--archive=b.zip")["checks"]
        assert [check["status"] for check in checks] == ["skip", "pass", "pass"]
        assert "not yet" in board("verify", "cup", "--rank=1", status=1).stderr

        # The close.
        assert "--early" in board("close", "cup", status=1).stderr
        final = told("close", "cup", "--early")
        reveal = final["competition"]["reveal"]
        assert (final["stage"], final["banks"]) == ("final", reveal["seeds"])
        assert {row["submission"]: row["public_xp"] for row in final["rows"]} == {
            sent: row["mean_xp"] for sent, row in rows.items()
        }
        assert told("show", "cup")["rows"] == final["rows"]
        assert told("show", "cup", "--public")["rows"] == live["rows"]
        assert "Secret banks  scored" in board("status", "cup", first["id"], ada).stdout
        assert "closed at" in board("submit", "cup", "b.zip", ada, status=1).stderr
        assert told("submit", "cup", "a.zip", ada)["id"] == first["id"]
        assert server.get("/api/competitions/later")["reveal"] is None

        # Anyone can check it, and a doctored score does not pass.
        checks = told("verify", "cup", "--rank=1", "--rank=3", f"--commitment={commitment}")
        assert [check["status"] for check in checks["checks"]] == ["pass"] * 4
        top = final["rows"][0]
        top["mean_xp"] += 0.3
        top["per_seed"] = {bank: mean + 0.3 for bank, mean in top["per_seed"].items()}
        Path("doctored.json").write_text(json.dumps(final))
        checks = told("verify", "doctored.json", "--rank=1", "--archive=stalls.zip", status=1)
        assert [check["status"] for check in checks["checks"]] == ["pass", "pass", "fail", "fail"]

        # Scoring had a process of its own, which a clean stop ends.
        (evaluator,) = server.process.children()
        server.process.send_signal(signal.SIGTERM)
        eventually(lambda: has_ended(server.process) and has_ended(evaluator))
        for secret in (*reveal["seeds"], reveal["salt"], *tokens.values()):
            assert secret not in started.log + opened + json.dumps([listed, live])
        assert (started.log.count(" XP."), started.log.count("played the secret banks.")) == (3, 3)
        assert "Traceback" not in started.log
