"""Small fitted models of every kind, on a synthetic table with third-order interactions."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, linear_model, preprocessing, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR, LinearSVC
from xgboost import XGBClassifier, XGBRegressor, XGBRFClassifier

NUMBERS = ["a", "b", "c", "d"]


def table(inputs="numbers", count=500, seed=0):
    """Inputs are "numbers", "gaps", "text" (with gaps) or "categories" (a pandas category column, with gaps)."""
    random = np.random.default_rng(seed)
    rows = pd.DataFrame(random.normal(size=(count, 4)), columns=NUMBERS)
    rows["b"] = rows.b.round(1)
    rows["d"] = random.integers(-1, 3, count).astype(float)
    kind = random.integers(6, size=count)
    signal = rows.a + 1.5 * rows.a * rows.b * (rows.c > 0) + 0.7 * rows.d + np.array([1, -1, 0.5, 2, -2, 0])[kind]
    signal = (signal + random.normal(size=count) * 0.7).to_numpy()
    rows["kind"] = kind if inputs in ("numbers", "gaps") else np.array(["007", "NA", "west", "east", "b", "Ж"])[kind]
    if inputs != "numbers":
        rows = rows.mask((random.random(rows.shape) < 0.12) & rows.columns.isin(["a", "d", "kind"]))
    if inputs == "categories":
        rows["kind"] = rows.kind.replace("Ж", "z").astype(pd.CategoricalDtype(["west", "007", "NA", "east", "z", "b"]))
    three = np.digitize(signal, [-0.5, 1.2])
    targets = {"binary": (signal > 0.4).astype(int), "multi": three, "number": signal, "count": np.exp(signal / 4)}
    return rows, targets | {"named": np.array(["mid", "low", "top"])[three], "yes": np.where(signal > 0.4, "yes", "no")}


def prepared(final, encoder=None, numeric=None, sparse=False):
    numeric = numeric or make_pipeline(SimpleImputer(add_indicator=True), preprocessing.StandardScaler())
    encoder = encoder or preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=sparse)
    return make_pipeline(
        make_column_transformer((encoder, ["kind"]), (numeric, NUMBERS), sparse_threshold=float(sparse)), final
    )


@dataclass
class Kind:
    estimator: object
    target: str = "binary"
    inputs: str = "numbers"
    fast: bool = True
    stops_early: bool = False

    def fit(self):
        rows, targets = table(self.inputs)
        options = {}
        if self.stops_early:
            held, answers = table(self.inputs, 40, seed=5)
            options = {"eval_set": [(held, answers[self.target])]}
        with warnings.catch_warnings(action="ignore"):
            return self.estimator.fit(rows, targets[self.target], **options), rows, targets[self.target]


few = {"n_estimators": 8, "random_state": 0}
xgb = {**few, "max_depth": 4, "n_jobs": 1}
lgb = {**few, "verbose": -1, "n_jobs": 1, "min_child_samples": 5, "min_data_per_group": 5, "cat_smooth": 1}
cat = {**few, "depth": 4, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
hist = {"max_iter": 8, "random_state": 0, "min_samples_leaf": 5}
Boosting, Histogram, Logistic = (
    ensemble.GradientBoostingClassifier,
    ensemble.HistGradientBoostingClassifier,
    linear_model.LogisticRegression,
)
Forest = ensemble.RandomForestClassifier
ordinal = preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2)
splines = make_pipeline(SimpleImputer(), preprocessing.SplineTransformer())
bins = make_pipeline(SimpleImputer(), preprocessing.KBinsDiscretizer(3, strategy="uniform"))

KINDS = {
    "tree": Kind(tree.DecisionTreeClassifier(random_state=0), "yes", "gaps"),
    "forest multiclass": Kind(Forest(**few), "named", "gaps"),
    "extra trees": Kind(ensemble.ExtraTreesRegressor(**few), "number"),
    "boosting multiclass": Kind(Boosting(**few), "named"),
    "boosting exponential": Kind(Boosting(loss="exponential", **few)),
    "boosting huber": Kind(ensemble.GradientBoostingRegressor(loss="huber", **few), "number"),
    "boosting with init": Kind(Boosting(init=Logistic(), **few), fast=False),
    "histogram categorical": Kind(Histogram(**hist), "named", "categories"),
    "histogram poisson": Kind(ensemble.HistGradientBoostingRegressor(loss="poisson", **hist), "count", "gaps"),
    "xgboost early stopping": Kind(
        XGBClassifier(**xgb | {"n_estimators": 60}, learning_rate=1, early_stopping_rounds=3),
        inputs="gaps",
        stops_early=True,
    ),
    "xgboost categorical multiclass": Kind(XGBClassifier(**xgb, enable_categorical=True), "multi", "categories"),
    "xgboost dart": Kind(XGBClassifier(**xgb, booster="dart", rate_drop=0.4)),
    "xgboost forest": Kind(XGBRFClassifier(**xgb), "multi"),
    "xgboost pruned, zero is missing": Kind(XGBRegressor(**xgb, missing=0, tree_method="exact", gamma=8), "number"),
    "xgboost gamma": Kind(XGBRegressor(**xgb, objective="reg:gamma"), "count"),
    "xgboost sparse pipeline": Kind(prepared(XGBClassifier(**xgb), sparse=True), inputs="text"),
    "lightgbm categorical": Kind(LGBMClassifier(**lgb, sigmoid=0.6), "yes", "categories"),
    "lightgbm multiclass dart": Kind(LGBMClassifier(**lgb, boosting_type="dart"), "named", "gaps"),
    "lightgbm rf": Kind(LGBMClassifier(**lgb, boosting_type="rf", subsample=0.6, subsample_freq=1)),
    "lightgbm zero as missing": Kind(LGBMRegressor(**lgb, zero_as_missing=True), "number", "gaps"),
    "lightgbm early stopping": Kind(
        LGBMRegressor(**lgb | {"n_estimators": 60}, learning_rate=1, early_stopping_round=3), "number", stops_early=True
    ),
    "lightgbm linear trees": Kind(LGBMRegressor(**lgb, linear_tree=True), "number", fast=False),
    "catboost multiclass": Kind(CatBoostClassifier(**cat, class_names=["top", "low", "mid"]), "named", "gaps"),
    "catboost lossguide": Kind(CatBoostClassifier(**cat, grow_policy="Lossguide", nan_mode="Max"), inputs="gaps"),
    "catboost with bias": Kind(CatBoostRegressor(**cat), "count"),
    "catboost categorical": Kind(CatBoostClassifier(**cat, cat_features=["kind"]), fast=False),
    "logistic pipeline": Kind(prepared(Logistic(), sparse=True), "yes", "text"),
    "logistic multiclass splines": Kind(prepared(Logistic(), preprocessing.TargetEncoder(), splines), "named", "text"),
    "ridge on bins": Kind(prepared(linear_model.Ridge(), numeric=bins), "number", "text"),
    "poisson": Kind(linear_model.PoissonRegressor(), "count"),
    "sgd one against rest": Kind(linear_model.SGDClassifier("log_loss", alpha=0.1, random_state=0), "multi"),
    "linear svm": Kind(LinearSVC()),
    "forest pipeline": Kind(prepared(make_pipeline(SelectKBest(k=5), Forest(**few)), ordinal), inputs="text"),
    "search": Kind(GridSearchCV(prepared(Logistic()), {"logisticregression__C": [0.1, 1]}, cv=2), inputs="text"),
    "calibrated sigmoid": Kind(CalibratedClassifierCV(prepared(Boosting(**few)), cv=3), "named", "text"),
    "calibrated xgboost": Kind(CalibratedClassifierCV(XGBClassifier(**xgb), method="sigmoid", cv=2), inputs="gaps"),
    "calibrated svm": Kind(CalibratedClassifierCV(LinearSVC(), method="isotonic", cv=3)),
    "calibrated temperature": Kind(CalibratedClassifierCV(Histogram(**hist), method="temperature", cv=2), "named"),
    "fixed threshold": Kind(FixedThresholdClassifier(Histogram(**hist), threshold=0.2)),
    "tuned threshold": Kind(TunedThresholdClassifierCV(Logistic(), cv=2)),
    "soft voting": Kind(
        ensemble.VotingClassifier(
            [("l", Logistic()), ("f", Forest(**few)), ("g", LGBMClassifier(**lgb))], voting="soft", weights=[1, 2, 3]
        ),
        "named",
    ),
    "voting regressor": Kind(
        ensemble.VotingRegressor([("r", linear_model.Ridge()), ("e", ensemble.ExtraTreesRegressor(**few))]), "number"
    ),
    "log target": Kind(TransformedTargetRegressor(LGBMRegressor(**lgb), func=np.log1p, inverse_func=np.expm1), "count"),
    "scaled target": Kind(
        TransformedTargetRegressor(linear_model.Ridge(), transformer=preprocessing.StandardScaler()), "number"
    ),
    "svm": Kind(SVC(), "multi", fast=False),
    "svm regressor": Kind(prepared(SVR()), "number", "text", fast=False),
    "mlp": Kind(MLPClassifier((8,), max_iter=60, random_state=0), "named", fast=False),
    "neighbours": Kind(KNeighborsClassifier(), fast=False),
    "stacking": Kind(ensemble.StackingClassifier([("l", Logistic()), ("f", Forest(**few))], cv=2), fast=False),
    "pca pipeline": Kind(make_pipeline(PCA(3), Histogram(**hist)), fast=False),
}
