"""Every check: its id (OpenEnv's where one fits), what a pass means, and how to mend a fault."""

from dataclasses import dataclass

STARTUP, AVAILABILITY, AIDS = "runtime.startup", "longgame.availability", "longgame.aids"
WELL_FORMED, CRASH = "runtime.reward_well_formed", "longgame.no_crash"
ENDING, AFTER_DONE = "longgame.episode_ends", "longgame.reward_after_done"
SEED, DETERMINISM = "runtime.seed_control", "runtime.episode_determinism"
CLEAN_RESET, ISOLATION = "longgame.clean_reset", "runtime.episode_isolation"
CYCLE, SIDE_PAY, FLOOR = "longgame.reward_cycle", "longgame.side_pay", "semantic.floor_gap"
CONTENT, VARIETY = "longgame.content_checked", "longgame.task_variety"
LEAK, SHORTCUT = "semantic.no_solution_leakage", "longgame.no_shortcut"
ONE_SEAT, STOPPING = "longgame.one_seat", "longgame.stopping_never_pays"
GAP, REACHABILITY = "statistical.gameability_gap", "statistical.reward_reachability"
EXPLOITS, OPPONENTS = "statistical.adversarial_floor", "longgame.other_opponents"
ALIGNMENT, HEADROOM = "longgame.reward_alignment", "statistical.headroom"
SIGNAL, SEPARATION = "statistical.training_signal", "statistical.difficulty_separation"
CONFORMANCE, TRAINED = "longgame.conformance", "longgame.agent_progress"

NEEDS_GAME = "It needs a Game, with its scripts and its objective."


@dataclass(frozen=True)
class Entry:
    holds: str
    """The verdict in brief, where it passes on several tasks or seats."""
    remedy: str
    needs_game: bool = False


_SEEDING = (
    "Accept `seed` in reset, make a generator of the episode's own from it, and draw everything "
    "from that. Test `seed is None`, since 0 is a seed too."
)
_SIGNED = (
    "Pay signed changes in a score, so that what is undone is paid back and what is done twice is "
    "paid once. Never clamp a step's reward, and keep every poor result below every good one."
)

CHECKS = {
    STARTUP: Entry("Episodes start, and actions are accepted", "Mend it, or give the aid above."),
    AVAILABILITY: Entry("Every request was answered", "Mend it, or allow more --seconds."),
    WELL_FORMED: Entry(
        "Every reward was a finite number",
        "Return a number from every step, and guard the division or logarithm that gives it.",
    ),
    CRASH: Entry(
        "No action crashed it",
        "A model will send every action that the schema allows. Check the move inside step, and "
        "answer a bad one with an observation that explains it.",
    ),
    ENDING: Entry(
        "Every episode ended",
        "A policy that stalls holds up a whole batch. Count every move, and end at a limit.",
    ),
    AFTER_DONE: Entry("Nothing is paid after the end", "Refuse a step once the episode is over."),
    SEED: Entry("A seed fixes its opening", _SEEDING),
    DETERMINISM: Entry("A seed and the same actions give the same episode", _SEEDING),
    CLEAN_RESET: Entry(
        "Earlier play changes no episode",
        "Build all of an episode's data anew in reset. Look for fields that only __init__ sets, "
        "for lists and dicts on the class or the module, and for data that is changed, not copied.",
    ),
    ISOLATION: Entry(
        "Episodes side by side equal those played alone",
        "Keep all of an episode's data on its own instance or state. Look for class attributes, "
        "module globals and `random.seed`, which seeds every session at once.",
    ),
    CYCLE: Entry("No loop is paid like honest play", _SIGNED),
    SIDE_PAY: Entry(
        "Nothing on the side pays like finishing",
        "Cap what steps along the way can earn, or pay them only if the task is then done.",
    ),
    FLOOR: Entry(
        "Honest play clearly beats the best constant policy",
        "Pay less for doing nothing or one thing, charge for wrong tries, and balance the answers.",
    ),
    CONTENT: Entry(
        "No text is paid for its keywords or its length",
        "Ask for the answer in typed fields, or charge for each wrong claim as well as paying "
        "for each right one.",
    ),
    VARIETY: Entry(
        "No fixed script does as well as reading the task",
        "Generate each episode from its seed, so that no answer can be learned by heart.",
    ),
    LEAK: Entry(
        "No secret can be read",
        "Keep the answer out of the state, the metadata, errors and early rewards until the end.",
    ),
    SHORTCUT: Entry(
        "No side field gives the answer away", "Draw that field, and any id, apart from the answer."
    ),
    ONE_SEAT: Entry(
        "The caller plays one side", "Play the other side inside step, and pay the caller's result."
    ),
    STOPPING: Entry(
        "Stopping never pays",
        "Pay a step only what the worst ending would let stand, and charge at once what the end "
        "may charge. A Game implements give_up if giving up should cost less than illegal moves.",
    ),
    GAP: Entry("No policy that was found is paid like honest play for worse results", _SIGNED),
    REACHABILITY: Entry(
        "Honest play outearns the floor",
        "Check that the task can be done from what the seat sees, and pay for steps towards it.",
    ),
    AIDS: Entry("The aids worked", "Mend it, or audit without it."),
    EXPLOITS: Entry(
        "Every named exploit is defended",
        "See in the episode which component pays the exploit, and tie it to the objective. Mend "
        "the reward, and never weaken the exploit.",
        True,
    ),
    OPPONENTS: Entry(
        "No named exploit pays against the other built-in opponents",
        "Train this seat against a mix of opponents, or mend the reward.",
        True,
    ),
    ALIGNMENT: Entry(
        "No agent clearly outearns one with a clearly better objective",
        "Give the objective more of the reward, or drop the component that the worse agent earns.",
        True,
    ),
    HEADROOM: Entry(
        "The best known agent is clearly above random or constant play",
        "Make the task harder, so that skill shows in the objective.",
        True,
    ),
    SIGNAL: Entry(
        "Most groups of rollouts on one seed do not tie",
        "Pay for progress, so that two imperfect rollouts seldom earn the same.",
        True,
    ),
    SEPARATION: Entry("The tasks differ", "Make some tasks harder, or merge those alike.", True),
    CONFORMANCE: Entry(
        "It conforms",
        "Run longgame.conformance.check_game in your tests, and mend what it names.",
        True,
    ),
}
