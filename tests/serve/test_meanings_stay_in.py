import json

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
