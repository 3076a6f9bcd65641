"""Everything that a pickle may name. Whole modules are never allowed: that would allow what they import."""

from __future__ import annotations

import re

# A name counts in the package that is given here and in that package's own modules.
_BY_PACKAGE = {
    "sklearn.calibration": "CalibratedClassifierCV _CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "sklearn.cluster": "BisectingKMeans FeatureAgglomeration KMeans MiniBatchKMeans",
    "sklearn.compose": "ColumnTransformer TransformedTargetRegressor _RemainderColsList make_column_selector",
    "sklearn.covariance": "EmpiricalCovariance LedoitWolf OAS ShrunkCovariance",
    "sklearn.cross_decomposition": "PLSRegression",
    "sklearn.decomposition": "FactorAnalysis FastICA IncrementalPCA KernelPCA NMF PCA SparsePCA TruncatedSVD",
    "sklearn.discriminant_analysis": "LinearDiscriminantAnalysis QuadraticDiscriminantAnalysis",
    "sklearn.dummy": "DummyClassifier DummyRegressor",
    "sklearn.ensemble": """AdaBoostClassifier AdaBoostRegressor BaggingClassifier BaggingRegressor ExtraTreesClassifier
        ExtraTreesRegressor GradientBoostingClassifier GradientBoostingRegressor HistGradientBoostingClassifier
        HistGradientBoostingRegressor RandomForestClassifier RandomForestRegressor RandomTreesEmbedding
        StackingClassifier StackingRegressor VotingClassifier VotingRegressor TreePredictor _BinMapper
        BinomialDeviance ExponentialLoss HuberLossFunction LeastAbsoluteError LeastSquaresError MultinomialDeviance
        QuantileLossFunction""",
    "sklearn.feature_extraction": "CountVectorizer HashingVectorizer TfidfTransformer TfidfVectorizer",
    "sklearn.feature_selection": """GenericUnivariateSelect RFE RFECV SelectFdr SelectFpr SelectFromModel SelectFwe
        SelectKBest SelectPercentile SequentialFeatureSelector VarianceThreshold chi2 f_classif f_regression
        mutual_info_classif mutual_info_regression r_regression""",
    "sklearn.frozen": "FrozenEstimator",
    "sklearn.gaussian_process": """GaussianProcessClassifier GaussianProcessRegressor ConstantKernel DotProduct Matern
        Product RBF RationalQuadratic Sum WhiteKernel _BinaryGaussianProcessClassifierLaplace""",
    "sklearn.impute": "IterativeImputer KNNImputer MissingIndicator SimpleImputer _ImputerTriplet",
    "sklearn.isotonic": "IsotonicRegression",
    "sklearn.kernel_approximation": "AdditiveChi2Sampler Nystroem PolynomialCountSketch RBFSampler",
    "sklearn.kernel_ridge": "KernelRidge",
    "sklearn.linear_model": """ARDRegression BayesianRidge ElasticNet ElasticNetCV GammaRegressor HuberRegressor Lars
        LarsCV Lasso LassoCV LassoLars LassoLarsCV LassoLarsIC LinearRegression LogisticRegression LogisticRegressionCV
        OrthogonalMatchingPursuit OrthogonalMatchingPursuitCV PassiveAggressiveClassifier PassiveAggressiveRegressor
        Perceptron PoissonRegressor QuantileRegressor RANSACRegressor Ridge RidgeCV RidgeClassifier RidgeClassifierCV
        SGDClassifier SGDRegressor TheilSenRegressor TweedieRegressor EpsilonInsensitive Hinge Huber Log ModifiedHuber
        SquaredEpsilonInsensitive SquaredHinge SquaredLoss""",
    "sklearn.metrics": """_PassthroughScorer _Scorer _PredictScorer _ProbaScorer _ThresholdScorer _MultimetricScorer
        _CurveScorer accuracy_score average_precision_score balanced_accuracy_score brier_score_loss cohen_kappa_score
        explained_variance_score f1_score fbeta_score jaccard_score log_loss matthews_corrcoef max_error
        mean_absolute_error mean_absolute_percentage_error mean_gamma_deviance mean_poisson_deviance
        mean_squared_error mean_squared_log_error median_absolute_error precision_score r2_score recall_score
        roc_auc_score root_mean_squared_error root_mean_squared_log_error newObj EuclideanDistance EuclideanDistance64
        ManhattanDistance ManhattanDistance64 ChebyshevDistance ChebyshevDistance64 MinkowskiDistance
        MinkowskiDistance64""",
    "sklearn.model_selection": """FixedThresholdClassifier GridSearchCV HalvingGridSearchCV HalvingRandomSearchCV
        RandomizedSearchCV TunedThresholdClassifierCV GroupKFold GroupShuffleSplit KFold LeaveOneOut PredefinedSplit
        RepeatedKFold RepeatedStratifiedKFold ShuffleSplit StratifiedGroupKFold StratifiedKFold StratifiedShuffleSplit
        TimeSeriesSplit""",
    "sklearn.multiclass": "OneVsOneClassifier OneVsRestClassifier OutputCodeClassifier _ConstantPredictor",
    "sklearn.naive_bayes": "BernoulliNB CategoricalNB ComplementNB GaussianNB MultinomialNB",
    "sklearn.neighbors": """KNeighborsClassifier KNeighborsRegressor NearestCentroid NeighborhoodComponentsAnalysis
        RadiusNeighborsClassifier RadiusNeighborsRegressor BallTree BallTree64 KDTree KDTree64 newObj""",
    "sklearn.neural_network": "MLPClassifier MLPRegressor AdamOptimizer SGDOptimizer",
    "sklearn.pipeline": "FeatureUnion Pipeline",
    "sklearn.preprocessing": """Binarizer FunctionTransformer KBinsDiscretizer KernelCenterer LabelBinarizer
        LabelEncoder MaxAbsScaler MinMaxScaler Normalizer OneHotEncoder OrdinalEncoder PolynomialFeatures
        PowerTransformer QuantileTransformer RobustScaler SplineTransformer StandardScaler TargetEncoder""",
    "sklearn.random_projection": "GaussianRandomProjection SparseRandomProjection",
    "sklearn.svm": "LinearSVC LinearSVR NuSVC NuSVR SVC SVR",
    "sklearn.tree": "DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier ExtraTreeRegressor Tree",
    "sklearn.utils": "Bunch check_array MetadataRequest MethodMetadataRequest",
    "sklearn._loss": """AbsoluteError ExponentialLoss HalfBinomialLoss HalfGammaLoss HalfMultinomialLoss HalfPoissonLoss
        HalfSquaredError HalfTweedieLoss HalfTweedieLossIdentity HuberLoss PinballLoss HalfLogitLink IdentityLink
        Interval LogLink LogitLink MultinomialLogit""",
    "xgboost": """Booster XGBClassifier XGBRFClassifier XGBRFRegressor XGBRegressor EarlyStopping""",
    "lightgbm": "Booster LGBMClassifier LGBMRegressor",
    "catboost": "CatBoost CatBoostClassifier CatBoostRegressor",
    "numpy": """dtype ndarray _reconstruct scalar _frombuffer MaskedArray _mareconstruct bool bool_ float16 float32
        float64 int8 int16 int32 int64 longlong uint8 uint16 uint32 uint64 object_ str_ number absolute arcsinh cbrt cos
        exp exp2 expm1 log log10 log1p log2 mean median negative reciprocal sign sin sinh sqrt square tanh
        nan_to_num""",
    "numpy.random": """__bit_generator_ctor __generator_ctor __randomstate_ctor __pyx_unpickle_SeedSequence Generator
        MT19937 PCG64 RandomState SeedSequence""",
    "scipy.interpolate": "BSpline _BSpline",
    "scipy._lib.array_api_compat": "asarray",
    "scipy.sparse": "coo_array coo_matrix csc_array csc_matrix csr_array csr_matrix dia_matrix",
    "scipy.special": "expit logit",
    "scipy.stats": """rv_continuous_frozen rv_discrete_frozen expon_gen norm_gen randint_gen reciprocal_gen
        uniform_gen""",
    "pandas": """Index RangeIndex _new_Index ArrowStringArray StringArray StringDtype CategoricalDtype NA
        __pyx_unpickle_NDArrayBacked""",
    "pyarrow.lib": "_restore_array py_buffer type_for_alias",
    "collections": "OrderedDict defaultdict",
    "builtins": "bool bytearray bytes complex dict float frozenset int list object range set slice str tuple",
    "functools": "partial",
    "copyreg": "_reconstructor",
    "_codecs": "encode",
}
_COMPILED_LOSSES = """AbsoluteError ExponentialLoss HalfBinomialLoss HalfGammaLoss HalfMultinomialLoss HalfPoissonLoss
    HalfSquaredError HalfTweedieLoss HalfTweedieLossIdentity HuberLoss PinballLoss""".split()  # noqa: SIM905
_NAMES = {package: set(names.split()) for package, names in _BY_PACKAGE.items()}
_NAMES["_loss"] = {f"{prefix}Cy{loss}" for loss in _COMPILED_LOSSES for prefix in ("", "__pyx_unpickle_")}
_NAMES["sklearn._loss"] |= _NAMES["_loss"]
# Importing one of these would run something.
_PROGRAMS = re.compile(r"\.(__main__|conftest|tests?|testing|f2py|distutils|setup)\b")


def allows(module: str, name: str) -> bool:
    return not _PROGRAMS.search(module) and any(
        name in names and f"{module}.".startswith(f"{package}.") for package, names in _NAMES.items()
    )
