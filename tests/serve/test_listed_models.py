import threading
from concurrent.futures import ThreadPoolExecutor

from support.models import mock_model, refusal
from support.server import PATIENCE, serving


def test_a_listed_models_stuck_reply_holds_up_no_other_episode_and_then_loses_its_own(tmp_path):
    stuck, release = threading.Event(), threading.Event()

    def answer(_):
        if stuck.is_set():
            return "walk"
        stuck.set()
        release.wait(PATIENCE)
        return refusal(500, "Down.")

    def negotiate():
        with server.socket("negotiation") as socket:
            reply = socket.reset(seed=3, opponents={"client": "mine"})
            return socket.step("ask price") if reply.get("done") is False else reply

    with mock_model(answer) as mock:
        listed = f'name = "mine"\ngame = "negotiation"\nspec = "{mock.spec("retries=0")}"'
        with serving(tmp_path, f"[[agents]]\n{listed}") as server, ThreadPoolExecutor() as pool:
            first = pool.submit(negotiate)
            assert stuck.wait(PATIENCE)
            assert negotiate()["observation"]["outcome"]["reason"] == "walked_away"
            assert not first.done()
            release.set()
            assert "The agent in seat client failed" in first.result()["message"]
            assert server.get("/api/counters")["episodes"] == 1
            assert "HTTP 500: Down" in server.log
            assert "Traceback" not in server.log
