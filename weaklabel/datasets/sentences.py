"""Descriptions as people write them: in varied words that often leave out an action's name."""

import numpy as np

NAMED = 0.5
# For each action, phrases that use its name and phrases that do not.
PHRASES = {
    "walk": (
        ["walks back and forth", "is walking across the floor", "takes a walk, one step after another"],
        ["paces back and forth", "strolls across the floor", "strides along, one step after another"],
    ),
    "wave": (
        ["waves both hands overhead", "is waving hello with raised arms", "gives a big wave as a greeting"],
        ["swings both hands overhead", "signals hello with raised arms", "flaps both arms as a greeting"],
    ),
    "jump": (
        ["jumps up and down", "is jumping into the air", "does one jump after another, off the ground"],
        ["hops up and down", "leaps into the air", "bounces off the ground"],
    ),
    "squat": (
        ["squats low and rises again", "is squatting with bent knees", "does deep squats for exercise"],
        ["crouches low and rises again", "sinks down with bent knees", "does deep knee bends for exercise"],
    ),
    "kick": (
        ["kicks with one leg", "is kicking a foot forward", "practises a high karate kick"],
        ["lashes out with one leg", "swings a foot forward", "practises karate with a high boot"],
    ),
    "punch": (
        ["punches with both fists", "is punching like a boxer", "throws quick punches and jabs"],
        ["strikes out with both fists", "spars like a boxer", "throws quick jabs"],
    ),
}
SUBJECTS = {
    None: (["a person", "someone"], ["a figure", "somebody"]),
    "referee": (["a referee", "a referee with a whistle"], ["an umpire", "an official with a whistle"]),
    "sailor": (["a sailor", "a sailor from a ship"], ["a seaman", "a deckhand from a ship"]),
    "chef": (["a chef", "a chef from the kitchen"], ["a cook", "a baker from the kitchen"]),
}
OPENINGS = ["", "", "In this clip ", "Here ", "We watch as ", "In front of a wall, "]
LINKS = [" and then ", ", then ", " and later "]
ASIDES = ["", "", "The camera stays still.", "It is a short clip.", "The wall is painted in patches."]


def describe(people: list[tuple[str | None, list[str]]], rng: np.random.Generator) -> str:
    """A sentence for each person, given as a role and actions in order."""

    def pick(options: list[str]) -> str:
        return options[rng.integers(len(options))]

    def wording(options: tuple[list[str], list[str]]) -> str:
        return pick(options[0] if rng.random() < NAMED else options[1])

    sentences = []
    for role, actions in people:
        doings = pick(LINKS).join(wording(PHRASES[action]) for action in actions)
        sentences.append(f"{pick(OPENINGS)}{wording(SUBJECTS[role])} {doings}.".capitalize())
    return " ".join([*sentences, pick(ASIDES)]).strip() or "Nobody is there."
