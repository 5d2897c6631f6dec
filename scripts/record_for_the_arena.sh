#!/usr/bin/env bash
# Record the ladders and audits that the arena shows from its first start.
set -euo pipefail
cd "$(dirname "$0")/.."
longgame=${LONGGAME:-.venv/bin/longgame}
shipped=src/longgame/shipped

ladder() {
    mkdir -p $shipped/ladders
    $longgame ladder "${@:2}" --json | python3 -m json.tool --compact >"$shipped/ladders/$1.json"
}

audit() {
    rm -rf "$shipped/audits/$1"
    # A published reward is meant to fail, and so to exit with 1.
    $longgame audit "${@:2}" --seconds 3600 --out "$shipped/audits/$1" || [ -f "$shipped/audits/$1/audit.json" ]
    rm "$shipped/audits/$1/audit_report.md"
}

ladder heist heist
ladder heist-trained heist --episodes 100 --agent random trained heuristic \
    --task task_easy_docklands_relay task_easy_data_spire_broker task_medium_undergrid_blackout \
    task_medium_citadel_convoy task_hard_orchid_coup task_hard_citywide_failsafe
ladder heist-campaign heist-campaign --episodes 50
mkdir -p $shipped/tournaments
$longgame tournament negotiation --task data_processing --agent random blind linear opponent bayesian --json |
    python3 -m json.tool --compact >$shipped/tournaments/negotiation.json
audit heist heist
audit heist-campaign heist-campaign
audit negotiation-tribunal-reward negotiation --option reward=tribunal --task simple_saas --seat vendor --steps 40000
ladder negotiation negotiation
ladder loot-survivor loot-survivor --episodes 5000 --agent random reference entry:champion
ladder ad-fraud ad-fraud --option solo=true --agent random free_fields heuristic reference bayes
audit negotiation negotiation
audit loot-survivor loot-survivor
audit ad-fraud-published-reward ad-fraud --option reward=published --task sophisticated --seat investigator --steps 25000
audit ad-fraud ad-fraud
