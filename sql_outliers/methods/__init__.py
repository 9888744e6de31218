"""The registry of every function that users can call."""

from .distance import CELLS, DISTANCE, PAIRS
from .knn import CHOOSE_D, KNN
from .method import Method
from .space import POINT_DISTANCE

HELP = Method("help", "Every function, with its options and an example.", "FROM outlier.help()", inputs=())

METHODS = {
    method.name: method
    for method in (
        KNN,
        DISTANCE,
        PAIRS,
        CELLS,
        CHOOSE_D,
        HELP,
    )
}
SCALARS = {scalar.name: scalar for scalar in (POINT_DISTANCE,)}
