"""Pages are drawn from what the server sends, and until the end that holds no meaning."""

import json
import re

import longgame


def test_a_served_report_is_prose_alone_until_the_end(server):
    game = longgame.make("heist-campaign")
    job = game.start("campaign_1", 3).crew.city.jobs[0]
    with server.socket("heist-campaign") as env:
        env.reset(seed=3)
        said = [env.step(f"ask {who} {job.name}") for who in job.sources]
        said.append(env.state())
        for route in "/api/episodes/{}", "/api/episodes/{}/replay":
            said.append(server.http.get(route.format(said[3]["episode_id"])).text)
    served = json.dumps(said)
    assert served.count("Report of") >= len(job.sources)
    for word in f"code/{job.name}", f"exit/{job.name}", "affirms", "claims":
        assert word not in served


def test_a_served_document_is_prose_alone_until_the_end(server):
    telling = re.compile(r"\b(clean|mixed|suspicious|level|meaning|shares|broken)\b")
    path, players = server.match("ad-fraud", task="dossier_networks", options={"solo": True})
    for case in players["investigator"].view()["view"]["cases"][:5]:
        ad = case["listing"]
        players["investigator"].move(f"check {ad['ad_id']} {ad['on_file'][0]}")
    seen = players["investigator"].view()
    record = path.replace("matches", "episodes")
    public = [server.http.get(route).text for route in (path, record, f"{record}/replay")]
    assert all(case["findings"][0]["text"] for case in seen["view"]["cases"][:5])
    assert not telling.search(json.dumps([seen["view"], seen["moves"], public]))
    players["investigator"].move("pass")
    server.events(path)
    assert telling.search(server.http.get(f"{record}/replay").text)
