"""The internals of Matplotlib and CPython on which freezing a figure relies. An upgrade that moves one fails here."""

import itertools
from types import ModuleType

import numpy as np
import pytest
from figure_gallery import GALLERY, drawn
from matplotlib import dates
from matplotlib.cbook import CallbackRegistry
from matplotlib.transforms import Affine2D

from autograder.engine.inside.figures import original, render
from autograder.engine.inside.figures.original import RecordedMembers, _dicts_have_versions, _version_of
from autograder.engine.inside.figures.recipes import INPUT_SIGNALS


def test_a_transform_keeps_weak_references_to_its_parents():
    child = Affine2D()
    parent = child + Affine2D()
    assert [reference() for reference in child._parents.values()] == [parent]


def test_a_registry_numbers_its_callbacks_by_a_counter():
    registry = CallbackRegistry()
    registry._cid_gen = itertools.count(7)
    assert registry.connect("changed", print) == 7
    assert registry.callbacks["changed"][7]() is print


def test_a_canvas_makes_a_new_renderer_when_it_has_no_key():
    canvas = drawn("").canvas
    first = canvas.get_renderer()
    assert canvas.renderer is first
    canvas._lastKey = None
    assert canvas.get_renderer() is not first


def test_drawing_sends_no_signal_of_input():
    figure, sent = drawn(GALLERY["points and a line"]), []
    for signal in figure.canvas.events:
        figure.canvas.mpl_connect(signal, lambda event: sent.append(event.name))
    render(figure)
    assert "draw_event" in sent
    assert not any(signal.startswith(INPUT_SIGNALS) for signal in sent)


def test_the_epoch_of_dates_cannot_change_once_it_is_chosen():
    assert dates.get_epoch() == dates._epoch
    with pytest.raises(RuntimeError):
        dates.set_epoch("2000-01-01")


def test_a_masked_array_has_no_fill_value_until_it_is_asked():
    assert np.ma.array([1.0])._fill_value is None
    assert np.ma.array([1.0], fill_value=3)._fill_value == 3


def test_a_dicts_version_changes_when_it_is_written_to_and_only_then():
    assert _dicts_have_versions()
    members = {"a": 1}
    version = _version_of(members)
    before = version.value
    assert dict(members) == members
    assert version.value == before


@pytest.mark.parametrize("has_versions", [True, False])
@pytest.mark.parametrize("make", [lambda: ModuleType("module"), lambda: type("Class", (), {})])
def test_a_patch_is_found_with_or_without_versions(make, has_versions, monkeypatch):
    monkeypatch.setattr(original, "_dicts_have_versions", lambda: has_versions)
    owner = make()
    owner.draw = print
    namespace = RecordedMembers(owner)
    owner._cache = {}
    assert namespace.is_intact()
    owner.draw = repr
    assert not namespace.is_intact()
