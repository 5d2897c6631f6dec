#!/usr/bin/env bash
# Write the audit reports of our own games: in process, and then through our own server.
set -euo pipefail
cd "$(dirname "$0")/.."
longgame=.venv/bin/longgame
games=(heist negotiation ad-fraud loot-survivor)
port=8765

if [ "${1:-}" != served ]; then
    for game in "${games[@]}" heist-campaign; do
        $longgame audit "$game" --seconds 3600 --out "docs/audits/$game"
    done
    $longgame audit heist --agent trained --episodes 160 --out docs/audits/heist/trained \
        --task task_medium_citadel_convoy --task task_hard_citywide_failsafe
    $longgame audit negotiation --agent trained --episodes 160 --out docs/audits/negotiation/trained \
        --task simple_saas
    $longgame audit ad-fraud --agent trained --episodes 160 --out docs/audits/ad-fraud/trained \
        --task triage
fi

scratch=$(mktemp -d)
$longgame serve --port $port --db "sqlite:///$scratch/episodes.db" >"$scratch/log" 2>&1 &
server=$!
trap 'kill $server; wait $server || true; rm -rf "$scratch"' EXIT
until (exec 3<>/dev/tcp/127.0.0.1/$port) 2>/dev/null; do
    kill -0 $server || { cat "$scratch/log"; exit 1; }
    sleep 1
done
for game in "${games[@]}"; do
    $longgame audit "http://127.0.0.1:$port/env/$game" --seconds 600 --out "docs/audits/$game/served"
done
# The manual links to the reports alone. `make records` writes the arena's data.
find docs/audits -name audit.json -delete
