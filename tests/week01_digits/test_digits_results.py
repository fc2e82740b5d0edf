"""What the worked notebook shows, against scikit-learn and SciPy, and its score under stock nbgrader."""

import re

import numpy as np
import pytest
from parity.both import hand_in, in_gradebook
from scipy import ndimage
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import REPOSITORY, run

pytestmark = pytest.mark.slow

DATA = REPOSITORY / "source/week01_digits/digits.npz"
SETS = ("train", "validation", "test")


@pytest.fixture(scope="module")
def digits():
    with np.load(DATA) as file:
        return dict(file)


@pytest.fixture(scope="module")
def printed(grader):
    """The text that each given cell prints in the worked notebook."""
    cells = grader.reference.notebooks[0].cells
    return {ran.cell.grade_id: "".join("".join(out.get("text", "")) for out in ran.outputs) for ran in cells}


def percentages(text):
    return re.findall(r"[\d.]+%", text)


def ink(image):
    return 2 * image[:14].sum() / image.sum() - 1, ndimage.center_of_mass(image)[1]


@pytest.fixture(scope="module")
def spaces(digits):
    """Rows and labels, by representation and then by set. A number stands for the test set after that shift."""
    images = {name: digits[f"{name}_images"].astype(float) for name in SETS}
    images |= {right: ndimage.shift(images["test"], (0, 0, right), order=0) for right in (2, 4)}
    labels = {name: digits[f"{name if name in SETS else 'test'}_labels"] for name in images}
    rows = {
        "pixels": {name: stack.reshape(-1, 784) for name, stack in images.items()},
        "ink": {name: np.array([ink(image) for image in stack]) for name, stack in images.items()},
        "CNN": {name: digits[f"{name}_cnn" if name in SETS else f"test_cnn_right_{name}"] for name in images},
    }
    return {space: {name: (X.astype(float), labels[name]) for name, X in sets.items()} for space, sets in rows.items()}


def scaled_neighbours(sets, k, metric="euclidean"):
    return make_pipeline(StandardScaler(), KNeighborsClassifier(k, metric=metric)).fit(*sets["train"])


def selected(sets, metric):
    models = (scaled_neighbours(sets, k, metric) for k in (1, 3, 5, 9, 15))
    return max(models, key=lambda model: model.score(*sets["validation"]))


def nearer_mean_accuracy(sets, name):
    (train, known), (rows, labels) = sets["train"], sets[name]
    to_three, to_seven = cdist([np.average(train, 0, known == digit) for digit in (3, 7)], rows, "cityblock")
    return np.mean((to_three < to_seven) == (labels == 3))


def test_the_data_is_small_balanced_and_normalised_and_no_image_is_in_two_sets(digits):
    assert DATA.stat().st_size < 1_300_000
    for name, each in zip(SETS, (150, 75, 100), strict=True):
        assert sorted(digits[f"{name}_labels"]) == [3] * each + [7] * each
        assert digits[f"{name}_images"].dtype == np.uint8
    assert len({image.tobytes() for name in SETS for image in digits[f"{name}_images"]}) == 650
    features = np.vstack([rows for name, rows in digits.items() if "cnn" in name]).astype(float)
    assert features.shape == (650 + 2 * 200, 576)
    assert np.allclose(np.linalg.norm(features, axis=1), 1, atol=1e-3)


def test_the_three_classifiers_score_as_an_independent_computation_does(spaces, printed):
    by_ink = scaled_neighbours(spaces["ink"], 5)
    by_cnn = KNeighborsClassifier(5, metric="cosine").fit(*spaces["CNN"]["train"])

    def scores(name):
        means = nearer_mean_accuracy(spaces["pixels"], name)
        return [f"{one:.1%}" for one in (means, by_ink.score(*spaces["ink"][name]), by_cnn.score(*spaces["CNN"][name]))]

    shown = percentages(printed["pixels_picture"] + printed["ink_picture"] + printed["cnn_picture"])
    assert shown == scores("validation") == ["90.7%", "72.7%", "99.3%"]
    assert percentages(printed["test_table"]) == scores("test") == ["96.0%", "78.5%", "99.5%"]


def test_the_leave_one_out_table_and_the_variance_in_view_are_right(spaces, printed):
    train, validation = spaces["ink"]["train"], spaces["ink"]["validation"]
    scaled = StandardScaler().fit_transform(train[0])
    expected = []
    for k in (1, 5, 15):
        model = scaled_neighbours(spaces["ink"], k)
        left_out = cross_val_score(KNeighborsClassifier(k), scaled, train[1], cv=LeaveOneOut()).mean()
        expected += [f"{one:.1%}" for one in (model.score(*train), left_out, model.score(*validation))]
    kept = PCA(2, svd_solver="full").fit(spaces["CNN"]["train"][0]).explained_variance_ratio_.sum()

    assert percentages(printed["leave_one_out_table"]) == expected
    assert percentages(printed["pca_picture"]) == [f"{kept:.0%}"]


def test_the_controlled_grid_is_right_and_is_what_the_marking_guide_quotes(assignment, spaces, printed):
    models = [(selected(sets, metric), sets) for sets in spaces.values() for metric in ("euclidean", "cosine")]
    expected = [f"{model.score(*sets['test']):.1%} (k = {model[-1].n_neighbors})" for model, sets in models]

    assert re.findall(r"[\d.]+% \(k = \d+\)", printed["grid_table"]) == expected
    guide = assignment.notebooks[0].reference["comparison"]
    assert sorted(percentages(guide)) == sorted(percentages(printed["grid_table"]))


def test_the_shift_table_is_right_and_is_what_the_marking_guide_quotes(assignment, spaces, printed):
    expected = [nearer_mean_accuracy(spaces["pixels"], name) for name in ("test", 2, 4)]
    for sets in spaces.values():
        model = selected(sets, "euclidean")
        expected += [model.score(*sets[name]) for name in ("test", 2, 4)]

    assert percentages(printed["shift_picture"]) == [f"{one:.1%}" for one in expected]
    assert percentages(assignment.notebooks[0].reference["invariance"]) == percentages(printed["shift_picture"])


def test_the_reference_earns_every_automatic_point_under_stock_nbgrader(course, assignment):
    [template] = assignment.notebooks
    run(course.layout.root, "nbgrader", "generate_assignment", assignment.name)
    release, submitted = (
        course.layout.folder("release", assignment.name),
        course.layout.folder("submitted", assignment.name, "ada"),
    )
    hand_in(release, submitted, {template.name: template.reference})

    run(course.layout.root, "nbgrader", "autograde", assignment.name)

    automatic = sum(cell.points for cell in template.cells if cell.role == "test")
    assert in_gradebook(course.layout.root, assignment.name).totals["ada"] == automatic == 39
