"""The registry of every function that users can call."""

from ..core.method import Method
from .detect import DETECT, PROFILE
from .distance import CELLS, DISTANCE, PAIRS
from .drift import DRIFT
from .esd import ESD
from .grubbs import GRUBBS, GRUBBS_CRITICAL
from .iforest import IFOREST
from .iqr import IQR
from .knn import CHOOSE_D, KNN
from .lof import LOF
from .mad import MAD
from .mahalanobis import MAHALANOBIS
from .series import SERIES
from .space import POINT_DISTANCE
from .zscore import ZSCORE

HELP = Method("help", "Every function, with its options and an example.", "FROM outlier.help()", inputs=())

METHODS = {
    method.name: method
    for method in (
        DETECT,
        ZSCORE,
        MAD,
        IQR,
        GRUBBS,
        ESD,
        MAHALANOBIS,
        KNN,
        DISTANCE,
        LOF,
        IFOREST,
        SERIES,
        DRIFT,
        PROFILE,
        PAIRS,
        CELLS,
        CHOOSE_D,
        HELP,
    )
}
SCALARS = {scalar.name: scalar for scalar in (GRUBBS_CRITICAL, POINT_DISTANCE)}
