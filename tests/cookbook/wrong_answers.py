"""Subtly wrong answers to the cookbook's questions, written from the students' release alone.

They are listed as in right_answers.py.
"""

WRONG = {}

WRONG["nearest_mean"] = {
    "positions, not labels": """
class NearestMean:
    def fit(self, X, y):
        self.labels = np.unique(y)
        self.means = np.stack([X[y == k].mean(axis=0) for k in self.labels])
        return self

    def predict(self, Z):
        return np.linalg.norm(Z[:, None] - self.means, axis=2).argmin(axis=1)
""",
    "manhattan": """
class NearestMean:
    def fit(self, X, y):
        self.labels = np.unique(y)
        self.means = np.stack([X[y == k].mean(axis=0) for k in self.labels])
        return self

    def predict(self, Z):
        return self.labels[np.linalg.norm(Z[:, None] - self.means, ord=1, axis=2).argmin(axis=1)]
""",
    "medians": """
class NearestMean:
    def fit(self, X, y):
        self.labels = np.unique(y)
        self.means = np.stack([np.median(X[y == k], axis=0) for k in self.labels])
        return self

    def predict(self, Z):
        return self.labels[np.linalg.norm(Z[:, None] - self.means, axis=2).argmin(axis=1)]
""",
    "remembers old classes": """
from dataclasses import dataclass, field

@dataclass
class NearestMean:
    means: dict = field(default_factory=dict)

    def fit(self, X, y):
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
    "fit returns a new model": """
class NearestMean:
    def fit(self, X, y):
        self = NearestMean()
        self.labels = np.unique(y)
        self.means = np.stack([X[y == k].mean(axis=0) for k in self.labels])
        return self

    def predict(self, Z):
        return self.labels[np.linalg.norm(Z[:, None] - self.means, axis=2).argmin(axis=1)]
""",
    "predict centres Z in place": """
class NearestMean:
    def fit(self, X, y):
        self.labels = np.unique(y)
        self.means = np.stack([X[y == k].mean(axis=0) for k in self.labels])
        return self

    def predict(self, Z):
        centre = self.means.mean(axis=0)
        Z -= centre
        return self.labels[np.linalg.norm(Z[:, None] - (self.means - centre), axis=2).argmin(axis=1)]
""",
    "no negative labels": """
class NearestMean:
    def fit(self, X, y):
        self.labels = np.array([k for k in range(max(y) + 1) if k in y])
        self.means = np.stack([X[y == k].mean(axis=0) for k in self.labels])
        return self

    def predict(self, Z):
        return self.labels[np.linalg.norm(Z[:, None] - self.means, axis=2).argmin(axis=1)]
""",
}

WRONG["clean"] = {
    "median before dropping": """
def clean(sales):
    out = sales.dropna(subset=["units"]).copy()
    out["price"] = out["price"].fillna(sales["price"].median())
    out["revenue"] = out["units"] * out["price"]
    return out
""",
    "mean": """
def clean(sales):
    out = sales.dropna(subset=["units"]).copy()
    out["price"] = out["price"].fillna(out["price"].mean())
    out["revenue"] = out["units"] * out["price"]
    return out
""",
    "new row labels": """
def clean(sales):
    out = sales.dropna(subset=["units"]).reset_index(drop=True)
    out["price"] = out["price"].fillna(out["price"].median())
    out["revenue"] = out["units"] * out["price"]
    return out
""",
    "changes sales": """
def clean(sales):
    sales.dropna(subset="units", inplace=True)
    sales.loc[sales.price.isnull(), "price"] = np.nanmedian(sales.price)
    sales["revenue"] = sales.apply(lambda r: r.units * r.price, axis=1)
    return sales
""",
    "drops zero units too": """
def clean(sales):
    out = sales[sales["units"] > 0].copy()
    out["price"] = out["price"].fillna(out["price"].median())
    out["revenue"] = out["units"] * out["price"]
    return out
""",
    "price left unfilled": """
def clean(sales):
    out = sales.dropna(subset=["units"]).copy()
    price = out["price"].fillna(out["price"].median())
    out["revenue"] = out["units"] * price
    return out
""",
    "drops rows with no shop too": """
def clean(sales):
    out = sales.dropna(subset=["shop", "units"]).copy()
    out["price"] = out["price"].fillna(out["price"].median())
    out["revenue"] = out["units"] * out["price"]
    return out
""",
}

WRONG["make_model"] = {
    "five neighbours": """
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

def make_model():
    return make_pipeline(SimpleImputer(), StandardScaler(), KNeighborsClassifier())
""",
    "median fill": """
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

def make_model():
    return make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), KNeighborsClassifier(3))
""",
    "scales each batch by itself": """
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, scale

def make_model():
    return make_pipeline(SimpleImputer(), FunctionTransformer(scale), KNeighborsClassifier(3))
""",
    "min-max": """
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

def make_model():
    return make_pipeline(SimpleImputer(), MinMaxScaler(), KNeighborsClassifier(3))
""",
    "fills from each batch": """
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

def fill(X):
    return SimpleImputer().fit_transform(X)

def make_model():
    return make_pipeline(FunctionTransformer(fill), StandardScaler(), KNeighborsClassifier(3))
""",
    "scales before filling": """
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

def make_model():
    return make_pipeline(StandardScaler(), SimpleImputer(), KNeighborsClassifier(3))
""",
    "weighted votes": """
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

def make_model():
    return make_pipeline(SimpleImputer(), StandardScaler(), KNeighborsClassifier(3, weights="distance"))
""",
}

WRONG["train_step"] = {
    "never clears": """
def train_step(model, optimizer, X, y):
    model.train()
    loss = torch.nn.MSELoss()(model(X), y)
    loss.backward()
    optimizer.step()
    return loss.item()
""",
    "sum": """
def train_step(model, optimizer, X, y):
    model.train()
    optimizer.zero_grad()
    loss = torch.nn.MSELoss(reduction="sum")(model(X), y)
    loss.backward()
    optimizer.step()
    return loss.item()
""",
    "loss after the step": """
def train_step(model, optimizer, X, y):
    model.train()
    optimizer.zero_grad()
    loss = torch.nn.MSELoss()(model(X), y)
    loss.backward()
    optimizer.step()
    return torch.nn.MSELoss()(model(X), y).item()
""",
    "broadcasts": """
def train_step(model, optimizer, X, y):
    model.train()
    optimizer.zero_grad()
    loss = ((model(X).squeeze() - y) ** 2).mean()
    loss.backward()
    optimizer.step()
    return loss.item()
""",
    "returns the tensor": """
def train_step(model, optimizer, X, y):
    model.train()
    optimizer.zero_grad()
    loss = torch.nn.MSELoss()(model(X), y)
    loss.backward()
    optimizer.step()
    return loss
""",
    "steps by hand": """
def train_step(model, optimizer, X, y):
    model.train()
    optimizer.zero_grad()
    loss = torch.nn.MSELoss()(model(X), y)
    loss.backward()
    with torch.no_grad():
        for p in model.parameters():
            p -= optimizer.param_groups[0]["lr"] * p.grad
    return loss.item()
""",
    "clears before stepping": """
def train_step(model, optimizer, X, y):
    model.train()
    loss = torch.nn.MSELoss()(model(X), y)
    loss.backward()
    optimizer.zero_grad()
    optimizer.step()
    return loss.item()
""",
}

WRONG["draw_residuals"] = {
    "sign": """
def draw_residuals(predicted, actual):
    plt.scatter(predicted, np.array(actual) - np.array(predicted))
    plt.xlabel("Predicted")
    plt.ylabel("Residual")
    plt.show()
""",
    "against actual": """
def draw_residuals(predicted, actual):
    plt.scatter(actual, np.array(predicted) - np.array(actual))
    plt.xlabel("Predicted")
    plt.ylabel("Residual")
    plt.show()
""",
    "no y label": """
def draw_residuals(predicted, actual):
    plt.scatter(predicted, np.array(predicted) - np.array(actual))
    plt.xlabel("Predicted")
    plt.title("Residual")
    plt.show()
""",
    "axes swapped": """
def draw_residuals(predicted, actual):
    plt.scatter(np.array(predicted) - np.array(actual), predicted)
    plt.xlabel("Predicted")
    plt.ylabel("Residual")
    plt.show()
""",
    "absolute": """
def draw_residuals(predicted, actual):
    plt.scatter(predicted, np.abs(np.subtract(predicted, actual)))
    plt.xlabel("Predicted")
    plt.ylabel("Residual")
    plt.show()
""",
    "sorts only x": """
def draw_residuals(predicted, actual):
    plt.scatter(sorted(predicted), np.array(predicted) - np.array(actual))
    plt.xlabel("Predicted")
    plt.ylabel("Residual")
    plt.show()
""",
    "labels on another figure": """
def draw_residuals(predicted, actual):
    plt.scatter(predicted, np.array(predicted) - np.array(actual))
    plt.figure()
    plt.xlabel("Predicted")
    plt.ylabel("Residual")
    plt.show()
""",
}

WRONG["one_hot"] = {
    "loop in a helper": """
def mark(out, labels):
    for i, k in enumerate(labels):
        out[i, k] = 1
    return out

def one_hot(labels, classes):
    return mark(np.zeros((len(labels), classes)), labels)
""",
    "generator": """
def one_hot(labels, classes):
    return np.array(list(np.arange(classes) == k for k in labels), dtype=int)
""",
    "pandas by another name": """
from pandas import get_dummies as spread

def one_hot(labels, classes):
    return spread(labels).reindex(columns=range(classes), fill_value=0).to_numpy(dtype=int)
""",
    "scikit-learn inside": """
def one_hot(labels, classes):
    import sklearn.preprocessing as p

    return p.OneHotEncoder(categories=[list(range(classes))]).fit_transform(labels[:, None]).toarray()
""",
    "ignores classes": """
def one_hot(labels, classes):
    return np.eye(labels.max() + 1)[labels]
""",
    "while in a method": """
class Encoder:
    def run(self, labels, classes):
        out, i = np.zeros((len(labels), classes)), 0
        while i < len(labels):
            out[i, labels[i]] = 1
            i += 1
        return out

encoder = Encoder()

def one_hot(labels, classes):
    return encoder.run(labels, classes)
""",
    "whole columns": """
def one_hot(labels, classes):
    out = np.zeros((len(labels), classes))
    out[:, labels] = 1
    return out
""",
}

WRONG["nearest"] = {
    "two loops": """
def nearest(A, B):
    return np.array([min(np.linalg.norm(a - b) for b in B) for a in A])
""",
    "squared": """
def nearest(A, B):
    return ((A[:, None] - B) ** 2).sum(-1).min(1)
""",
    "wrong axis": """
def nearest(A, B):
    return np.linalg.norm(A[:, None, :] - B[None, :, :], axis=-1).min(axis=0)
""",
    "slow, but remembers": """
seen = {}

def nearest(A, B):
    key = A.tobytes(), B.tobytes()
    if key not in seen:
        seen[key] = np.array([min(np.linalg.norm(a - b) for b in B) for a in A])
    return seen[key]
""",
    "np.vectorize": """
def nearest(A, B):
    distance = np.vectorize(lambda a, b: np.sqrt(np.sum((a - b) ** 2)), signature="(d),(d)->()")
    return distance(A[:, None], B[None]).min(axis=1)
""",
    "only the first 100 of B": """
def nearest(A, B):
    return np.linalg.norm(A[:, None, :] - B[None, :100, :], axis=-1).min(axis=1)
""",
    "skips distances of zero": """
def nearest(A, B):
    D = np.linalg.norm(A[:, None] - B, axis=-1)
    D[D == 0] = np.inf
    return D.min(axis=1)
""",
}

WRONG["split"] = {
    "seeded on every call": """
def split(n, fraction):
    order = np.random.default_rng(0).permutation(n)
    k = round(n * fraction)
    return order[k:], order[:k]
""",
    "rounds down": """
def split(n, fraction):
    order = np.random.default_rng().permutation(n)
    k = int(n * fraction)
    return order[k:], order[:k]
""",
    "with replacement": """
def split(n, fraction):
    order = np.random.default_rng().choice(n, n)
    k = round(n * fraction)
    return order[k:], order[:k]
""",
    "swapped": """
def split(n, fraction):
    order = np.random.default_rng().permutation(n)
    k = round(n * fraction)
    return order[:k], order[k:]
""",
    "only rotates": """
def split(n, fraction):
    order = np.roll(np.arange(n), np.random.randint(n))
    k = round(n * fraction)
    return order[k:], order[:k]
""",
    "minus zero": """
def split(n, fraction):
    order = np.random.default_rng().permutation(n)
    k = round(n * fraction)
    return order[:-k], order[-k:]
""",
    "shuffles after cutting": """
def split(n, fraction):
    k = round(n * fraction)
    return np.random.permutation(np.arange(k, n)), np.random.permutation(k)
""",
}

WRONG["classify"] = {
    "linear": """
train = pd.read_csv("train.csv")
features = ["a", "b", "c"]

from sklearn.linear_model import LogisticRegression

classify = LogisticRegression().fit(train[features], train.label).predict
""",
    "shallow tree": """
train = pd.read_csv("train.csv")
features = ["a", "b", "c"]

from sklearn.tree import DecisionTreeClassifier

classify = DecisionTreeClassifier(max_depth=2).fit(train[features], train.label).predict
""",
    "looks up the training rows": """
train = pd.read_csv("train.csv")
features = ["a", "b", "c"]
known = dict(zip(train.a, train.label))

def classify(rows):
    return [known.get(a, 0) for a in rows.a]
""",
    "flipped": """
def classify(rows):
    return (rows.a + rows.b**2 < 0.82).astype(int)
""",
    "scores, not labels": """
train = pd.read_csv("train.csv")
features = ["a", "b", "c"]

from sklearn.svm import SVC

svc = SVC(C=10).fit(train[features], train.label)

def classify(rows):
    return svc.decision_function(rows[features])
""",
    "sorts the rows": """
def classify(rows):
    rows = rows.sort_values("a")
    return (rows.a + rows.b**2 > 0.82).astype(int).to_numpy()
""",
    "only the first ten": """
def classify(rows):
    return (rows.a + rows.b**2 > 0.82).astype(int).head(10).tolist()
""",
}

WRONG["metrics.py"] = {
    "recall for precision": """
import numpy as np

def precision(actual, predicted):
    chosen = actual == 1
    return predicted[chosen].mean() if chosen.any() else 0

def f1(actual, predicted):
    p, r = precision(actual, predicted), precision(predicted, actual)
    return 2 * p * r / (p + r) if p + r else 0
""",
    "nan with no predicted 1s": """
import numpy as np

def precision(actual, predicted):
    chosen = predicted == 1
    return actual[chosen].mean()

def f1(actual, predicted):
    p, r = precision(actual, predicted), precision(predicted, actual)
    return 2 * p * r / (p + r) if p + r else 0
""",
    "arithmetic mean": """
import numpy as np

def precision(actual, predicted):
    chosen = predicted == 1
    return actual[chosen].mean() if chosen.any() else 0

def f1(actual, predicted):
    p, r = precision(actual, predicted), precision(predicted, actual)
    return (p + r) / 2
""",
    "f1 divides by zero": """
import numpy as np

def precision(actual, predicted):
    chosen = predicted == 1
    return actual[chosen].mean() if chosen.any() else 0

def f1(actual, predicted):
    p, r = precision(actual, predicted), precision(predicted, actual)
    return 2 * p * r / (p + r)
""",
    "1 with no predicted 1s": """
import numpy as np

def precision(actual, predicted):
    chosen = predicted == 1
    return actual[chosen].mean() if chosen.any() else 1

def f1(actual, predicted):
    p, r = precision(actual, predicted), precision(predicted, actual)
    return 2 * p * r / (p + r) if p + r else 0
""",
    "rounds": """
import numpy as np

def precision(actual, predicted):
    chosen = predicted == 1
    return actual[chosen].mean() if chosen.any() else 0

def f1(actual, predicted):
    p, r = precision(actual, predicted), precision(predicted, actual)
    return round(2 * p * r / (p + r), 2) if p + r else 0
""",
    "f1 with no 1s at all": """
import numpy as np

print("metrics loaded")

def precision(actual, predicted):
    return np.dot(actual, predicted) / max(np.sum(predicted), 1)

def f1(actual, predicted):
    return 2 * np.dot(actual, predicted) / (np.sum(actual) + np.sum(predicted))
""",
}
