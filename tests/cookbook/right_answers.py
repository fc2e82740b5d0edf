"""Right answers to the cookbook's questions, written from the students' release alone, without sight of the tests.

They are listed by the answer cell's grade_id, and then by a short name. "metrics.py" holds whole files.
"""

RIGHT = {}

RIGHT["nearest_mean"] = {
    "broadcasting": """
class NearestMean:
    def fit(self, X, y):
        self.labels = np.unique(y)
        self.means = np.stack([X[y == k].mean(axis=0) for k in self.labels])
        return self

    def predict(self, Z):
        return self.labels[np.linalg.norm(Z[:, None] - self.means, axis=2).argmin(axis=1)]
""",
    "plain lists": """
import math

class NearestMean:
    def fit(self, X, y):
        groups = {}
        for row, label in zip(X, y):
            groups.setdefault(int(label), []).append(list(row))
        self.centres = {k: [sum(col) / len(col) for col in zip(*rows)] for k, rows in groups.items()}
        return self

    def predict(self, Z):
        return [min(self.centres, key=lambda k: math.dist(z, self.centres[k])) for z in Z]
""",
    "groupby, returns a series": """
class NearestMean:
    def fit(self, X, y):
        self.table = pd.DataFrame(X).groupby(np.asarray(y)).mean()
        return self

    def predict(self, Z):
        return pd.DataFrame(Z).apply(lambda z: ((self.table - z) ** 2).sum(axis=1).idxmin(), axis=1)
""",
    "scikit-learn estimator": """
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin

class NearestMean(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, codes = np.unique(y, return_inverse=True)
        sums = np.zeros((len(self.classes_), np.shape(X)[1]))
        np.add.at(sums, codes, X)
        self.means_ = sums / np.bincount(codes)[:, None]
        return self

    def predict(self, Z):
        return self.classes_.take(cdist(Z, self.means_).argmin(1))
""",
    "dataclass, labels as floats": """
from dataclasses import dataclass, field

@dataclass
class NearestMean:
    means: dict = field(default_factory=dict)

    def fit(self, X, y):
        self.means.clear()
        for k in set(y):
            self.means[k] = np.mean(X[y == k], axis=0)
        print("learnt", len(self.means), "classes")
        return self

    def predict(self, Z):
        out = np.zeros(len(Z))
        for i, z in enumerate(Z):
            out[i] = sorted((np.sum((z - m) ** 2), k) for k, m in self.means.items())[0][1]
        return out
""",
    "torch": """
import torch

class NearestMean:
    def fit(self, X, y):
        X, y = torch.tensor(X, dtype=torch.float64), torch.tensor(y)
        self.labels = y.unique()
        self.means = torch.stack([X[y == k].mean(0) for k in self.labels])
        return self

    def predict(self, Z):
        return self.labels[torch.cdist(torch.tensor(Z, dtype=torch.float64), self.means).argmin(1)]
""",
    "holds a tree": """
from scipy.spatial import KDTree

class NearestMean:
    __slots__ = ("labels", "tree")

    def fit(self, X, y):
        self.labels = sorted(set(y), reverse=True)
        self.tree = KDTree([np.average(X, axis=0, weights=np.equal(y, k)) for k in self.labels])
        return self

    def predict(self, Z):
        return tuple(self.labels[i] for i in self.tree.query(Z)[1])
""",
}

RIGHT["clean"] = {
    "copy and assign": """
def clean(sales):
    out = sales.dropna(subset=["units"]).copy()
    out["price"] = out["price"].fillna(out["price"].median())
    out["revenue"] = out["units"] * out["price"]
    return out
""",
    "one chain": """
def clean(sales):
    return (
        sales.query("units == units")
        .pipe(lambda d: d.fillna({"price": d.price.median()}))
        .eval("revenue = units * price")
    )
""",
    "row by row": """
import statistics

def clean(sales):
    kept = [(label, row.to_dict()) for label, row in sales.iterrows() if not pd.isna(row["units"])]
    middle = statistics.median(row["price"] for _, row in kept if not pd.isna(row["price"]))
    for _, row in kept:
        if pd.isna(row["price"]):
            row["price"] = middle
        row["revenue"] = row["units"] * row["price"]
    return pd.DataFrame([row for _, row in kept], index=[label for label, _ in kept])
""",
    "imputer": """
from sklearn.impute import SimpleImputer

def clean(sales):
    out = sales[sales.units.notna()].copy()
    out[["price"]] = SimpleImputer(strategy="median").fit_transform(out[["price"]])
    out["revenue"] = out[["units", "price"]].prod(axis=1)
    return out
""",
    "in place on a copy": """
def clean(sales):
    sales = sales.copy(deep=True)
    sales.dropna(subset="units", inplace=True)
    sales.loc[sales.price.isnull(), "price"] = np.nanmedian(sales.price)
    sales["revenue"] = sales.apply(lambda r: r.units * r.price, axis=1)
    return sales
""",
    "revenue comes second": """
def clean(sales):
    out = sales.loc[~sales["units"].isna()].copy()
    out["price"] = np.where(out["price"].isna(), out["price"].quantile(0.5), out["price"])
    out.insert(1, "revenue", out["units"].mul(out["price"]))
    return out
""",
    "nullable types": """
def clean(sales):
    out = sales.dropna(subset=["units"]).astype({"units": "Float64", "price": "Float64"})
    return out.assign(price=lambda d: d.price.fillna(d.price.median()), revenue=lambda d: d.units * d.price)
""",
}

SKLEARN = """
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler, scale
"""

RIGHT["make_model"] = {
    "make_pipeline": SKLEARN
    + """
def make_model():
    return make_pipeline(SimpleImputer(), StandardScaler(), KNeighborsClassifier(3))
""",
    "named steps": SKLEARN
    + """
def make_model():
    steps = [("fill", SimpleImputer(strategy="mean")), ("z", StandardScaler()), ("knn", KNeighborsClassifier())]
    return Pipeline(steps).set_params(knn__n_neighbors=3, knn__algorithm="brute")
""",
    "column transformer": SKLEARN
    + """
def make_model():
    numeric = make_pipeline(SimpleImputer(), StandardScaler())
    return make_pipeline(ColumnTransformer([("all", numeric, slice(0, None))]), KNeighborsClassifier(n_neighbors=3))
""",
    "own transformer": SKLEARN
    + """
class Prepare(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        X = np.asarray(X, float)
        self.mean_ = np.nanmean(X, axis=0)
        self.scale_ = np.where(np.isnan(X), self.mean_, X).std(axis=0)
        return self

    def transform(self, X):
        return np.nan_to_num((np.asarray(X, float) - self.mean_) / self.scale_)

def make_model():
    return make_pipeline(Prepare(), KNeighborsClassifier(3))
""",
    "own estimator": SKLEARN
    + """
class Model(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.fill_, self.scale_ = SimpleImputer(), StandardScaler()
        self.knn_ = KNeighborsClassifier(3).fit(self.scale_.fit_transform(self.fill_.fit_transform(X)), y)
        self.classes_ = self.knn_.classes_
        return self

    def predict(self, X):
        return self.knn_.predict(self.scale_.transform(self.fill_.transform(X)))

def make_model():
    return Model()
""",
    "pandas output": SKLEARN
    + """
def make_model():
    prepare = make_pipeline(SimpleImputer(), StandardScaler()).set_output(transform="pandas")
    return Pipeline([("prepare", prepare), ("vote", KNeighborsClassifier(3, metric="euclidean"))])
""",
    "imports inside": """
def make_model():
    from sklearn import impute, neighbors, pipeline, preprocessing

    model = pipeline.Pipeline([("fill", impute.SimpleImputer(missing_values=np.nan))])
    model.steps.append(("scale", preprocessing.StandardScaler()))
    model.steps.append(("knn", neighbors.KNeighborsClassifier(3, algorithm="ball_tree")))
    return model
""",
}

RIGHT["train_step"] = {
    "textbook": """
def train_step(model, optimizer, X, y):
    model.train()
    optimizer.zero_grad()
    loss = torch.nn.MSELoss()(model(X), y)
    loss.backward()
    optimizer.step()
    return loss.item()
""",
    "clears afterwards": """
import torch.nn.functional as F

def train_step(model, optimizer, X, y):
    loss = F.mse_loss(model(X), y)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return float(loss.detach())
""",
    "closure": """
def train_step(model, optimizer, X, y):
    def closure():
        optimizer.zero_grad(set_to_none=False)
        loss = (model(X) - y).pow(2).mean()
        loss.backward()
        return loss

    return optimizer.step(closure).item()
""",
    "autograd.grad": """
def train_step(model, optimizer, X, y):
    loss = torch.sum((y - model(X)) ** 2) / len(y)
    weights = list(model.parameters())
    for weight, gradient in zip(weights, torch.autograd.grad(loss, weights)):
        weight.grad = gradient
    optimizer.step()
    return loss.tolist()
""",
    "one example at a time": """
def train_step(model, optimizer, X, y):
    model.zero_grad()
    total = 0.0
    for row, target in zip(X.split(1), y.split(1)):
        part = (model(row) - target).square().sum() / len(X)
        part.backward()
        total += part.item()
    optimizer.step()
    return total
""",
    "a NumPy number": """
def train_step(model, optimizer, X, y):
    with torch.no_grad():
        before = np.mean((model(X).numpy() - y.numpy()) ** 2)
    for p in model.parameters():
        p.grad = None
    torch.mean((model(X).flatten() - y.flatten()) ** 2).backward()
    optimizer.step()
    return before
""",
    "own gradient of the loss": """
def train_step(model, optimizer, X, y):
    optimizer.zero_grad()
    out = model(X)
    error = (out - y).detach()
    out.backward(2 * error / error.numel())
    optimizer.step()
    return (error.T @ error).item() / len(y)
""",
}

RIGHT["draw_residuals"] = {
    "pyplot, shown": """
def draw_residuals(predicted, actual):
    plt.scatter(predicted, np.array(predicted) - np.array(actual))
    plt.xlabel("Predicted")
    plt.ylabel("Residual")
    plt.show()
""",
    "axes, with a zero line": """
def draw_residuals(predicted, actual):
    fig, ax = plt.subplots(figsize=(5, 3))
    ax.axhline(0, color="grey")
    ax.plot(predicted, np.subtract(predicted, actual), "o")
    ax.set(xlabel="fitted value", ylabel="error", title="Residuals")
    return ax
""",
    "pandas labels it": """
def draw_residuals(predicted, actual):
    frame = pd.DataFrame({"predicted": predicted, "actual": actual})
    frame["residual"] = frame.predicted - frame.actual
    frame.sort_values("predicted").plot.scatter(x="predicted", y="residual")
""",
    "a point at a time": """
def draw_residuals(predicted, actual):
    plt.figure()
    for p, a in zip(predicted, actual):
        plt.plot(p, p - a, "k.")
    plt.plot([min(predicted), max(predicted)], [0, 0], "r--")
    plt.xlabel("$\\\\hat y$")
    plt.ylabel("$\\\\hat y - y$")
""",
    "two colours, closed": """
def draw_residuals(predicted, actual):
    p = np.asarray(predicted)
    r = p - np.asarray(actual)
    fig, ax = plt.subplots()
    ax.scatter(p[r >= 0], r[r >= 0], label="too high")
    ax.scatter(p[r < 0], r[r < 0], label="too low")
    ax.set_xlabel("prediction")
    ax.set_ylabel("residual")
    ax.legend()
    plt.show()
    plt.close(fig)
""",
    "with a colour bar": """
def draw_residuals(predicted, actual):
    r = np.subtract(predicted, actual)
    fig, ax = plt.subplots()
    fig.colorbar(ax.scatter(predicted, r, c=np.abs(r)))
    ax.set(xlabel="predicted", ylabel="predicted - actual")
    return fig
""",
    "stems": """
def draw_residuals(predicted, actual):
    plt.stem(predicted, [p - a for p, a in zip(predicted, actual)])
    plt.gca().set(xlabel="predicted", ylabel="residual")
""",
}

RIGHT["one_hot"] = {
    "identity rows": """
def one_hot(labels, classes):
    return np.eye(classes)[labels]
""",
    "fancy indexing, a comment": """
def one_hot(labels, classes):
    '''One row for each label, while using neither pandas nor sklearn.'''
    # for label in labels: would be a loop
    out = np.zeros((len(labels), classes), dtype=int)
    out[np.arange(len(labels)), labels] = 1
    return out
""",
    "comparison": """
def one_hot(labels, classes):
    return np.equal.outer(labels, range(classes)).astype(np.uint8)
""",
    "a helper": """
def blank(rows, columns):
    return np.zeros((rows, columns), dtype="float32")

def one_hot(labels, classes):
    out = blank(labels.size, classes)
    np.put_along_axis(out, labels.reshape(-1, 1), 1, axis=1)
    return out
""",
    "torch": """
def one_hot(labels, classes):
    return torch.nn.functional.one_hot(torch.tensor(labels).long(), classes).numpy()
""",
    "tried out in a loop": """
def one_hot(labels, classes):
    return np.where(labels[:, None] == np.arange(classes), 1, 0)

for k in (2, 3):
    print(pd.DataFrame(one_hot(np.array([0, 1]), k)))
""",
    "sparse": """
from scipy import sparse

def one_hot(labels, classes):
    n = len(labels)
    return sparse.coo_array((np.ones(n), (np.arange(n), labels)), shape=(n, classes)).toarray()
""",
}

RIGHT["nearest"] = {
    "broadcasting": """
def nearest(A, B):
    return np.linalg.norm(A[:, None, :] - B[None, :, :], axis=-1).min(axis=1)
""",
    "cdist": """
from scipy.spatial.distance import cdist

def nearest(A, B):
    return cdist(A, B).min(axis=1)
""",
    "one loop, a list": """
def nearest(A, B):
    return [float(np.sqrt(((B - a) ** 2).sum(axis=1).min())) for a in A]
""",
    "matrix product": """
def nearest(A, B):
    squares = (A**2).sum(1)[:, None] + (B**2).sum(1) - 2 * A @ B.T
    return np.sqrt(np.maximum(squares.min(1), 0))
""",
    "tree, imported inside": """
def nearest(A, B):
    from scipy.spatial import cKDTree

    return cKDTree(B).query(A)[0]
""",
    "scikit-learn": """
from sklearn.neighbors import NearestNeighbors

def nearest(A, B):
    return NearestNeighbors(n_neighbors=1).fit(B).kneighbors(A)[0].ravel()
""",
    "running minimum": """
def nearest(A, B):
    best = np.full(len(A), np.inf)
    for b in B:
        best = np.minimum(best, np.einsum("ij,ij->i", A - b, A - b))
    return best**0.5
""",
}

RIGHT["split"] = {
    "fresh generator": """
def split(n, fraction):
    order = np.random.default_rng().permutation(n)
    k = round(n * fraction)
    return order[k:], order[:k]
""",
    "random.shuffle": """
import random

def split(n, fraction):
    order = list(range(n))
    random.shuffle(order)
    test = [order.pop() for _ in range(round(n * fraction))]
    return order, test
""",
    "seeded once": """
rng = np.random.default_rng(42)

def split(n, fraction):
    train, test = np.split(rng.random(n).argsort(), [n - round(n * fraction)])
    return train, test
""",
    "torch": """
def split(n, fraction):
    order = torch.randperm(n)
    cut = n - round(n * fraction)
    return order[:cut], order[cut:]
""",
    "pandas index": """
def split(n, fraction):
    order = pd.Series(range(n)).sample(frac=1).index
    k = round(n * fraction)
    return order[k:], order[:k]
""",
    "named tuple": """
from collections import namedtuple

Split = namedtuple("Split", "train test")

def split(n, fraction):
    test = np.random.choice(n, round(n * fraction), replace=False)
    return Split(np.random.permutation(np.setdiff1d(np.arange(n), test)), test)
""",
    "scikit-learn shuffle": """
from sklearn.utils import shuffle

def split(n, fraction):
    order = shuffle(list(range(n)))
    k = int(np.rint(n * fraction))
    return tuple(order[k:]), tuple(order[:k])
""",
}

TRAIN = """
train = pd.read_csv("train.csv")
features = ["a", "b", "c"]
"""

RIGHT["classify"] = {
    "support vectors": TRAIN
    + """
from sklearn.svm import SVC

svc = SVC(C=10).fit(train[features], train.label)

def classify(rows):
    return svc.predict(rows[features])
""",
    "a rule, as a series": """
def classify(rows):
    return (rows.a + rows.b**2 > 0.82).astype(int)
""",
    "trains on every call": """
def classify(rows):
    from sklearn.ensemble import RandomForestClassifier

    data = pd.read_csv("train.csv")
    labels = data.pop("label")
    return RandomForestClassifier(50, random_state=0).fit(data, labels).predict(rows).tolist()
""",
    "neighbours by hand": """
import csv

with open("train.csv") as file:
    known = np.array(list(csv.reader(file))[1:], dtype=float)

def classify(rows):
    out = []
    for _, row in rows.iterrows():
        near = np.argsort(np.hypot(known[:, 0] - row["a"], known[:, 1] - row["b"]))[:5]
        out.append(known[near, 3].mean().round())
    return out
""",
    "torch": TRAIN
    + """
def expand(rows):
    x = torch.tensor(rows[features].to_numpy(), dtype=torch.float32)
    return torch.cat([x, x**2], dim=1)

torch.manual_seed(0)
net = torch.nn.Linear(6, 1)
adam = torch.optim.Adam(net.parameters(), lr=0.1)
inputs, targets = expand(train), torch.tensor(train[["label"]].to_numpy(), dtype=torch.float32)
for _ in range(150):
    adam.zero_grad()
    torch.nn.functional.binary_cross_entropy_with_logits(net(inputs), targets).backward()
    adam.step()

@torch.no_grad()
def classify(rows):
    return (net(expand(rows)) > 0).long().squeeze(1)
""",
    "a bound method": TRAIN
    + """
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

classify = make_pipeline(PolynomialFeatures(2), LogisticRegression()).fit(train[features], train.label).predict
""",
    "adds a column": """
def classify(rows):
    rows["score"] = rows["a"] + rows["b"] ** 2
    return rows["score"].map(lambda s: 1 if s > 0.8 else 0).values
""",
}

RIGHT["metrics.py"] = {
    "masks": """
import numpy as np

def precision(actual, predicted):
    chosen = predicted == 1
    return actual[chosen].mean() if chosen.any() else 0

def f1(actual, predicted):
    p, r = precision(actual, predicted), precision(predicted, actual)
    return 2 * p * r / (p + r) if p + r else 0
""",
    "counter": """
from collections import Counter

def _counts(actual, predicted):
    seen = Counter(zip(map(int, actual), map(int, predicted)))
    return seen[1, 1], seen[0, 1], seen[1, 0]

def precision(actual, predicted):
    tp, fp, _ = _counts(actual, predicted)
    try:
        return tp / (tp + fp)
    except ZeroDivisionError:
        return 0.0

def f1(actual, predicted):
    tp, fp, fn = _counts(actual, predicted)
    return tp and 2 * tp / (2 * tp + fp + fn)
""",
    "scikit-learn, partial": """
from functools import partial

from sklearn import metrics

precision = partial(metrics.precision_score, zero_division=0)
f1 = partial(metrics.f1_score, zero_division=0)
""",
    "statistics, with a main": """
import statistics

def precision(actual, predicted):
    hits = [int(a) for a, p in zip(actual, predicted) if p]
    return statistics.mean(hits) if hits else 0

def f1(actual, predicted):
    return statistics.harmonic_mean([precision(actual, predicted), precision(predicted, actual)])

if __name__ == "__main__":
    print(f1(list(map(int, input())), list(map(int, input()))))
""",
    "dot products": """
import numpy as np

print("metrics loaded")

def precision(actual, predicted):
    return np.dot(actual, predicted) / max(np.sum(predicted), 1)

def f1(actual, predicted):
    return 2 * np.dot(actual, predicted) / max(np.sum(actual) + np.sum(predicted), 1)
""",
    "dataclass and fractions": """
from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

@dataclass
class Share:
    part: int
    whole: int

    def value(self) -> float:
        return float(Fraction(int(self.part), int(self.whole) or 1))

def precision(actual, predicted) -> float:
    return Share(sum(actual * predicted), sum(predicted)).value()

def f1(actual, predicted) -> float:
    return Share(2 * sum(actual * predicted), sum(actual) + sum(predicted)).value()
""",
    "np.divide, no dimensions": """
import numpy as np

def ratio(top, bottom):
    return np.divide(top, bottom, out=np.zeros(()), where=bottom != 0)

def precision(actual, predicted):
    return ratio(np.logical_and(actual, predicted).sum(), np.count_nonzero(predicted))

def f1(actual, predicted):
    p, r = precision(actual, predicted), precision(predicted, actual)
    return ratio(2 * p * r, p + r)
""",
}
