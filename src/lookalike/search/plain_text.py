"""Searching by plain text, which may describe a picture, be a file's words, or name its facts.

A sure reading, such as "in July 2019", is a filter. A doubtful one, such as "turkey", only adds its
good hits to those of the description.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lookalike.arrays import Floats
from lookalike.search import answers, compatibility, full_text, printed
from lookalike.search.answers import Answer
from lookalike.search.examples import items_of
from lookalike.search.filters import left_out
from lookalike.search.hits import GOOD, Hit, Hits, Verdict
from lookalike.search.mentions import Mentions
from lookalike.search.query import Query
from lookalike.search.rankings import chance
from lookalike.search.readings import Found, Sentence
from lookalike.search.searcher import Searcher
from lookalike.store import predicates
from lookalike.store.conditions import Condition

# What a match of each sort scores. Pictures that show the thing more surely come before it.
NAME = 0.75  # a place or a person, written as a name
OWN_WORDS = 0.6  # in a file's name, caption, keywords or tags
SAID = 0.55  # in subtitles or speech
BARELY = GOOD  # in print or folders' names; or a place, person or date that is an everyday word too
LIKELY = 0.35  # a picture with this score is not put below a folder's files for one word
MISREAD = 0.4  # in print, but for a letter or a space
PLAUSIBLE = 0.05  # a picture with this score gains from having some of the words in print
PRINT_ODDS = 8.0  # the log-odds that it gains from having them all
TIE = 0.01  # the weight of what orders equal matches
MOST_LISTED = 2**40  # keeps any limit within SQLite's integers


def applies(query: Query) -> bool:
    """Whether a query's text may be more than a description."""
    chooses_method = query.features or query.within is not None or query.index
    is_wanted = query.weights.get("text", 1) > 0 and any(w > 0 for w in query.phrases.values())
    return is_wanted and not (query.description_only or chooses_method)


@dataclass(frozen=True)
class Search:
    searcher: Searcher
    query: Query
    filters: Sequence[Condition]
    kind: str | None
    limit: int

    def hits(self) -> Hits:
        db = self.searcher.db
        sentences = {
            phrase: Sentence(db, phrase, self.query.literal)
            for phrase, weight in self.query.phrases.items()
            if weight > 0
        }
        found = [each for sentence in sentences.values() for each in sentence.found]
        doubtful = [each for each in found if not each.sure]
        sure = [*self.filters, *(each.condition for each in found if each.sure)]

        texts = {p: sentence.description(with_doubtful=True) for p, sentence in sentences.items()}
        main = self._answers(texts, predicates.all_of(sure))
        more: list[Answer] = []
        if doubtful:
            rests = {p: each.description(with_doubtful=False) for p, each in sentences.items()}
            condition = predicates.all_of([*sure, *(each.condition for each in doubtful)])
            more = self._doubtful(rests, condition, doubtful, main[0])
        readings = [
            sentence.reading(each)
            for sentence in sentences.values()
            for each in sentence.found
            if each.sure or more
        ]
        if len(doubtful) < len(found):  # "Paris 2019.jpg" needs neither a place nor a date
            typed = predicates.all_of(self.filters)
            more += self._mentioning(" ".join(sentences), typed, Answer(typed))

        hits = answers.page(db, [*main, *more], self.limit)
        hits.readings = tuple(readings)
        if not hits and any(texts.values()) and not self._can_describe:
            self._answer(self.query, predicates.all_of(sure))  # for the error that says why
        hits.note(*(notice for each in sentences.values() for notice in each.notices))
        hits.note(*left_out.notices(db, sure))
        if hits.verdict != Verdict.GOOD and self._is_alone and self.query.words is None:
            hits.note(*full_text.speech_notices(self.searcher, predicates.all_of(sure)))
        return hits

    def _answers(self, texts: dict[str, str], condition: Condition) -> list[Answer]:
        """What passes and fits the `texts`, which stand for the phrases. First, by description."""
        if not (words := " ".join(filter(None, texts.values()))):
            return [self._otherwise(condition)]
        if self._can_describe:
            phrases = {texts.get(p, p): weight for p, weight in self.query.phrases.items()}
            phrases.pop("", None)
            described = self._answer(replace(self.query, phrases=phrases), condition)
        elif self.kind in (None, *compatibility.VISIBLE):
            described = Answer(condition.noting(self.searcher.undescribed()))
        else:
            described = Answer(condition)
        return [described, *self._mentioning(words, condition, described)]

    def _doubtful(
        self, texts: dict[str, str], condition: Condition, found: Sequence[Found], described: Answer
    ) -> list[Answer]:
        """The answers with doubtful readings as filters, if they have good hits, and only those."""
        if not condition.holds_for_any(self.searcher.db):
            return []
        first, *others = self._answers(texts, condition)
        scores, as_typed = first.ranking.scores, described.scores_of(first.ranking.items)
        if any(texts.values()):
            scores = np.where(scores >= GOOD, _either(scores, as_typed), scores)
        else:
            level = NAME if all(each.is_name for each in found) else BARELY
            first, scores = first.listed_at_most(level), self._capped(scores, level, as_typed)
        good = (replace(each, only_good=True) for each in (first.rescored(scores), *others))
        return [each for each in good if next(each.hits(self.searcher.db), None)]

    def _mentioning(self, text: str, condition: Condition, described: Answer) -> list[Answer]:
        """The files and moments that have the words of a text."""
        db, mentions = self.searcher.db, Mentions.of(text)
        own, shared = mentions.files(db, condition, self._depth)
        found = []
        if own:
            found.append(self._matching(own, condition, OWN_WORDS, described))
        if shared:
            is_shown = len(mentions.words) == 1 and (described.ranking.scores >= LIKELY).any()
            level = LIKELY - TIE if is_shown else BARELY
            found.append(self._matching(shared, condition, level, described))
        avoids = any(weight < 0 for weight in self.query.phrases.values())
        if avoids or not self._is_alone or self.query.words is not None:
            return found  # the rest of the query can't rank what is printed or said
        found += self._in_print(mentions, condition, described)
        if said := mentions.said(db):

            def listed() -> Iterator[Hit]:
                scored = ((file, cue, SAID + TIE * weight) for file, cue, weight in said)
                unwanted = set(items_of(db, self.query.unlike).tolist())
                hits = full_text.timed_hits(db, scored, condition)
                return (hit for hit in hits if hit.item not in unwanted)

            found.append(Answer(condition, listed=listed))
        return found

    def _in_print(
        self, mentions: Mentions, condition: Condition, described: Answer
    ) -> list[Answer]:
        """The pictures that have all the words in print, or that have some and look the part."""
        db, words = self.searcher.db, " ".join(mentions.telling)
        had = mentions.in_print(db)
        items, shares = np.array(list(had), np.int64), np.array(list(had.values()))
        shown = described.scores_of(items).astype(np.float64).clip(1e-6, 1 - 1e-6)
        raised = chance(np.log(shown / (1 - shown)) + PRINT_ODDS * shares)
        # Some of the words make a good hit only of a picture that was nearly one.
        raised = np.where((shown >= LIKELY) | (shares == 1), raised, raised * GOOD)
        floor = np.where(shares == 1, BARELY + TIE * shown, 0)
        levels = np.maximum(np.where(shown >= PLAUSIBLE, raised, 0), floor)
        scores = dict(zip(items[levels > shown].tolist(), levels[levels > shown], strict=True))
        if not (shares == 1).any():
            for item in printed.approximate(db, words):
                scores[item] = max(scores.get(item, 0), MISREAD)
        for item in items_of(db, self.query.unlike).tolist():
            scores.pop(item, None)
        listed = partial(printed.hits, db, scores, words, condition)
        return [Answer(condition, listed=listed)] if scores else []

    def _matching(
        self, files: set[int], condition: Condition, level: float, described: Answer
    ) -> Answer:
        """Files that have the words, scored from a `level` by what else the query asks."""
        answer = self._otherwise(condition.of_files(sorted(files)), newest_only=False)
        rest, shown = answer.ranking.scores, described.scores_of(answer.ranking.items)
        if level == OWN_WORDS and self._is_alone:
            scores = np.minimum(rest, _either(np.float32(level), shown))
        else:
            scores = self._capped(rest, level, shown)
        ranking = replace(answer.ranking, parts={"words": np.full_like(rest, level)}, weights={})
        answer = replace(answer, is_partial=answer.is_partial or len(files) >= self._depth)
        return replace(answer, ranking=ranking).rescored(scores).listed_at_most(level)

    def _capped(self, scores: Floats, level: float, described: Floats) -> Floats:
        """Scores cut to a level, at which the description or the examples still order them."""
        return np.minimum(scores, level + TIE * (described if self._is_alone else scores))

    def _otherwise(self, condition: Condition, newest_only: bool = True) -> Answer:
        """What passes, ranked by all of the query but its wanted phrases."""
        db, query = self.searcher.db, self.query
        avoided = {phrase: weight for phrase, weight in query.phrases.items() if weight < 0}
        if avoided or not self._is_alone:
            return self._answer(replace(query, phrases=avoided), condition)
        if query.words is not None:
            return self._answer(replace(query, phrases={}, unlike=()), condition)
        newest = condition.newest_files(db, self._depth) if newest_only else []
        if newest_only:  # these pass the readings, which are slow to test again
            condition = predicates.all_of([*self.filters, Condition().of_files(newest)])
        listing = replace(answers.listing(db, condition), is_partial=len(newest) == self._depth)
        is_unwanted = np.isin(listing.ranking.items, items_of(db, query.unlike))
        return listing.rescored(np.where(is_unwanted, 0, listing.ranking.scores))

    def _answer(self, query: Query, condition: Condition) -> Answer:
        return answers.answer(self.searcher, query, condition, self.kind, self.limit)

    @property
    def _depth(self) -> int:
        """How many files are enough for a page, though links to one file make one hit."""
        return min(2 * self.limit + 100, MOST_LISTED)

    @property
    def _is_alone(self) -> bool:
        """Whether the text is all that is looked for."""
        return not (self.query.like or self.query.sketch or self.query.color)

    @property
    def _can_describe(self) -> bool:
        """If not, text alone can still find words. With more, it is left to fail with the cause."""
        features = self.query.choose(self.searcher)
        return not self._is_alone or compatibility.can_describe(features, self.kind)


def _either(one: Floats | np.float32, other: Floats) -> Floats:
    """The chance that at least one of two signs is right."""
    return np.asarray(1 - (1 - one) * (1 - other), np.float32)
