"""A library with names, dates, places and people, whose pictures' scores for a text are given."""

import numpy as np

from lookalike.search.scorers.semantic import SemanticScorer
from lookalike.store.conditions import Condition
from lookalike.store.items import with_files
from tests.pictures import sidecar, write

PARIS, ROME, SYDNEY = (48.8584, 2.2945), (41.89, 12.492), (-33.8688, 151.2093)
ISTANBUL, LONDON, NEW_YORK = (41.008, 28.978), (51.507, -0.128), (40.758, -73.9855)
PERSON = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:e="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"><e:PersonInImage><rdf:Bag>
{}</rdf:Bag></e:PersonInImage></rdf:Description></rdf:RDF>"""

# By name: what it shows, and its facts.
FILES = {
    "p1": ("tower", {"place": PARIS, "taken": "2019:07:14"}),
    "p2": ("cafe", {"place": PARIS, "taken": "2021:05:02"}),
    "r1": ("fountain", {"place": ROME, "taken": "2019:07:20"}),
    "s1": ("elephant", {"place": SYDNEY, "taken": "2019:07:03"}),
    "s2": ("elephant", {"place": SYDNEY, "taken": "2019:11:03"}),
    "s3": ("london bus", {"place": SYDNEY, "taken": "2019:07:04"}),
    "e1": ("elephant", {}),
    "t1": ("mosque", {"place": ISTANBUL, "taken": "1955:03:01"}),
    "t2": ("turkey sandwich", {}),
    "l1": ("bridge", {"place": LONDON}),
    "n1": ("taxi", {"place": NEW_YORK}),
    "c1": ("1950s car", {"taken": "2021:08:01"}),
    "f1": ("rose may flowers", {}),
    "w1": ("beach", {"people": ["Wilma Example"]}),
    "w2": ("kitchen", {"people": ["Wilma Example", "Rose White"]}),
    "b1": ("beach white", {}),
    "k1": ("wall", {"caption": "The university's organs"}),
    "k2": ("wall", {"keyword": "Glasses"}),
    "InvoiceMarch": ("paper", {}),
    "beach/x1": ("suitcase", {}),
    "Graduation/x2": ("hats", {}),
    "Paris 2019/x3": ("ticket", {}),
}


def write_files(folder):
    for seed, (name, (_, facts)) in enumerate(FILES.items()):
        taken = facts.get("taken") and f"{facts['taken']} 12:00:00"
        given = {"taken": taken, "place": facts.get("place"), "caption": facts.get("caption")}
        path = write(folder / f"{name}.jpg", seed, **given).with_suffix(".xmp")
        if "people" in facts:
            path.write_text(
                PERSON.format("".join(f"<rdf:li>{n}</rdf:li>" for n in facts["people"]))
            )
        if "keyword" in facts:
            sidecar(path, facts["keyword"])


def script_scores(monkeypatch):
    """A picture scores 0.95 if it shows all the long words of a text. "faint" makes that 0.3."""

    def text_odds(self, searcher, text):
        items = searcher.vectors(self.feature).items.tolist()
        paths = {r["item"]: r["path"].decode() for r in with_files(searcher.db, items, Condition())}
        words = {word for word in text.lower().split() if len(word) > 2}
        shown = (FILES.get(paths[item].removesuffix(".jpg"), [""])[0].split() for item in items)
        odds = -0.85 if "faint" in words else 3
        return np.float32(
            [odds if words - {"faint"} <= set(each) and words else -5 for each in shown]
        )

    monkeypatch.setattr(SemanticScorer, "text_odds", text_odds)
