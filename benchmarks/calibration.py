"""Which texts get a good match in the Corel-1000 photos: its ten subjects, and twenty others."""

import sys

import lookalike

PRESENT = """African people, a beach, ancient buildings, a bus, a dinosaur, an elephant, a flower,
a horse, mountains, food"""
ABSENT = """a submarine, a laptop, a penguin, a piano, a tennis match, an astronaut, a birthday
party, a spreadsheet, a cat on a sofa, a motorcycle, a jellyfish, fireworks, a washing machine, a
chess board, a helicopter, a wedding, a panda, a guitar, a fire engine, a wristwatch"""

if __name__ == "__main__":
    photos, folder = sys.argv[1:]
    with lookalike.Library(folder) as library:
        library.index([photos])
        for name, listed in (("present", PRESENT), ("absent", ABSENT)):
            texts = " ".join(listed.split()).split(", ")
            found = [text for text in texts if library.search(text, limit=1)[0].good]
            print(f"{name}: {len(found)} of {len(texts)} have a good match {found}")
