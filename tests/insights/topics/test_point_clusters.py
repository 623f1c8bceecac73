"""Which clusters are points, on planted meanings."""

from dataclasses import replace

import numpy as np

from bertmasker_plugin.insights.topics import point_clusters
from bertmasker_plugin.insights.topics.encoder import unit
from bertmasker_plugin.insights.topics.point_clusters import Said, concrete_clusters
from bertmasker_plugin.insights.topics.settings import SETTINGS

rng = np.random.default_rng(0)
MEANINGS = {}


def meaning(word):
    return MEANINGS.setdefault(word, unit(rng.normal(size=384)))


def clusters(*groups):
    """Each group is a number of clauses, and the weight of each word in their meaning."""
    said = []
    for count, weights in groups:
        for _ in range(count):
            vector = sum(weight * meaning(word) for word, weight in weights.items())
            vector = unit(vector + 0.6 * unit(rng.normal(size=384)))
            stems = set(weights) - {"bad"}
            said.append(Said(len(said), None, vector, stems, nouns=stems & {"staff", "desk"}))
    found = concrete_clusters(said, meaning("bad")[None])
    return [(len(own), set.intersection(*(clause.stems for clause in own))) for own in found]


ELSEWHERE = [(1, {"staff": 0.3, f"word{n}": 1}) for n in range(60)]


def test_a_mere_judgement_of_an_area_is_no_point_but_a_fault_of_it_is():
    assert clusters((12, {"staff": 1, "bad": 0.6}), *ELSEWHERE) == []
    assert clusters((12, {"staff": 1, "rude": 0.6}), *ELSEWHERE) == [(12, {"staff", "rude"})]


def test_clauses_that_share_only_their_subject_are_narrowed_to_a_fault():
    various = [(1, {"staff": 1, f"deed{n}": 0.4}) for n in range(20)]
    found = clusters((5, {"staff": 1, "rude": 0.4}), *various, *ELSEWHERE)
    assert found == [(5, {"staff", "rude"})]


def test_a_further_noun_is_no_fault():
    various = [(1, {"staff": 1, f"deed{n}": 0.4}) for n in range(20)]
    assert clusters((5, {"staff": 1, "desk": 0.4}), *various, *ELSEWHERE) == []


def test_two_wordings_with_the_same_telling_word_are_one_point(monkeypatch):
    # So that linkage leaves them apart.
    monkeypatch.setattr(point_clusters, "SETTINGS", replace(SETTINGS, point_link=0.65))
    hours = [(8, {"delay": 1, "hours": 0.7}), (8, {"delay": 1, "plane": 0.7})]
    elsewhere = [(1, {"hours": 0.2, "plane": 0.2, f"word{n}": 1}) for n in range(20)]
    assert clusters(*hours, *elsewhere) == [(16, {"delay"})]


def test_small_clusters_are_not_joined_for_want_of_neighbours():
    assert len(clusters((3, {"leak": 1}), (3, {"late": 1}))) == 2
