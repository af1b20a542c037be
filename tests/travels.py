"""A library of pictures with positions, written places and people."""

from tests.conftest import InProcess
from tests.labelled import PERSON
from tests.pictures import write
from tests.search.test_near import XMP

POSITIONS = {
    "colosseum": (41.89, 12.492),
    "forum": (41.8925, 12.4853),
    "tivoli": (41.963, 12.796),
    "milan": (45.464, 9.19),
    "broadway": (40.758, -73.9855),
    "buffalo": (42.886, -78.878),
    "atlanta": (33.749, -84.388),
    "tbilisi": (41.715, 44.827),
    "madrid": (40.417, -3.704),
    "aranjuez": (40.033, -3.603),
    "isle-west": (-16.8, 179.99),
    "isle-east": (-16.8, -179.99),
    "ocean": (0.5, -30),
}
WRITTEN = {
    "postcard": ("Venezia", "Italia"),
    "cottage": ("Hut, by the lake", ""),
    "road": ("66", ""),
}
PEOPLE = {
    "colosseum": ["Ada Lovelace", "Grace"],
    "forum": ["Ada Lovelace"],
    "milan": ["ada lovelace", "Tom AND <b>Jerry</b>"],
    "madrid": ["Ada"],
}


def travelled(folder):
    for seed, name in enumerate([*POSITIONS, *WRITTEN]):
        facts = {"place": POSITIONS.get(name), "taken": f"{2000 + seed}:01:01 12:00:00"}
        sidecar = write(folder / "photos" / f"{name}.jpg", seed, **facts).with_suffix(".xmp")
        if name in WRITTEN:
            sidecar.write_text(XMP.format(*WRITTEN[name]), "utf-8")
        if name in PEOPLE:
            listed = (f"<rdf:li>{each.replace('<', '&lt;')}</rdf:li>" for each in PEOPLE[name])
            sidecar.write_text(PERSON.format("".join(listed)), "utf-8")
    library = InProcess(folder / "library")
    library.index([folder / "photos"], ["color"])
    return library
