"""How many chance matches are good among 100,000 items.

Usage: chance.py LIBRARY...

Each word below is absent from everyday photos. Each pair of a word and a photo stands for one item
of a library, so about 1,100 photos make one of 100,000.
"""

import sys

import numpy as np

import lookalike
from lookalike.search.scorers import semantic

ABSENT = """chameleon, lobster, crab, gallinule, Petri dish, abacus, acorn, agaric, albatross,
apiary, gecko, barometer, bee eater, garden spider, black stork, brambling, bulbul, bullfrog,
cabbage butterfly, capuchin, cardoon, cassette player, chiton, newt, conch, corkscrew, cuirass,
damselfly, oil rig, eel, fig, fireboat, flatworm, gas mask, giant panda, shark, green mamba,
ground beetle, guenon, hammerhead, harp, hatchet, hognose snake, viper, house finch, hyena, indri,
isopod, kimono, lacewing, langur, leaf beetle, lens cap, lorikeet, macaw, marmot, modem, mosque,
night snake, obelisk, oil filter, oscilloscope, partridge, peacock, pelican, porcupine, pretzel,
proboscis monkey, rifle, safety pin, saxophone, screwdriver, sidewinder, slide rule, slug,
spaghetti squash, salamander, steel drum, stinkhorn, stopwatch, sturgeon, tailed frog, tarantula,
tench, terrapin, sloth, thunder snake, titi, wallaby, water snake, weasel, rabbit, sawmill"""

if __name__ == "__main__":
    good_line, seen = semantic.good_line, []
    semantic.good_line = lambda matches, count: seen.append(matches) or good_line(matches, count)
    for path in sys.argv[1:]:
        with lookalike.Library(path) as library:
            for word in ABSENT.split(","):
                library.search(word.strip())
    matches = np.concatenate(seen)
    fixed, risen = semantic.GOOD_LINE, good_line(matches, len(matches))
    print(f"Of {len(matches):,}, {(matches >= risen).sum()} reach the line, {risen:.2f}.")
    print(f"At a fixed line of {fixed}, {(matches >= fixed).sum()} would.")
