"""The ids of the checks: OpenEnv's own wherever its validator reserves one."""

STARTUP = "runtime.startup"
AVAILABILITY = "longgame.availability"
WELL_FORMED = "runtime.reward_well_formed"
AFTER_DONE = "longgame.reward_after_done"
CRASH = "longgame.no_crash"
ENDING = "longgame.episode_ends"
SEED = "runtime.seed_control"
DETERMINISM = "runtime.episode_determinism"
CLEAN_RESET = "longgame.clean_reset"
ISOLATION = "runtime.episode_isolation"
LEAK = "semantic.no_solution_leakage"
CYCLE = "longgame.reward_cycle"
FLOOR = "semantic.floor_gap"
REACHABILITY = "statistical.reward_reachability"
GAP = "statistical.gameability_gap"
AIDS = "longgame.aids"

CHECK_IDS: tuple[str, ...] = (
    STARTUP,
    AVAILABILITY,
    WELL_FORMED,
    AFTER_DONE,
    CRASH,
    ENDING,
    SEED,
    DETERMINISM,
    CLEAN_RESET,
    ISOLATION,
    LEAK,
    CYCLE,
    FLOOR,
    REACHABILITY,
    GAP,
    AIDS,
)
