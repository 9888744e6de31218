"""The checks, in the order in which they run. Each is fitted without the cells that the earlier ones flagged."""

from ..check import Check
from .abbreviation import Abbreviation
from .blank import Blank
from .ceiling import Ceiling
from .constant import Constant
from .context import Context
from .dependency import Dependency
from .digits import Digits
from .duration import Duration
from .encoding import Encoding
from .format import Format
from .gap import Gap
from .key import RepeatedKey
from .known_form import KnownForm
from .legitimate import CommonValue, WholeGroup, WholePeriod
from .limits import Limits
from .neighbours import Neighbours
from .new_label import NewLabel
from .order import Order
from .placeholder import Placeholder
from .product import Product
from .range import Range
from .relation import Relation
from .sign import Sign
from .spelling import Spelling
from .sum import Sum
from .unit import Unit
from .unreadable import Infinite, Unreadable
from .zero import Zero

CHECKS: tuple[type[Check], ...] = (
    # A cell by itself
    Unreadable,
    Infinite,
    Placeholder,
    Zero,
    Limits,
    Sign,
    Unit,
    Range,
    Ceiling,
    Constant,
    Digits,
    Gap,
    Encoding,
    Spelling,
    Abbreviation,
    Format,
    KnownForm,
    NewLabel,
    # A cell beside the rest of its row, its group or its series
    RepeatedKey,
    Dependency,
    Blank,
    Context,
    Neighbours,
    Relation,
    Sum,
    Product,
    Order,
    Duration,
    # What is strange but legitimate
    CommonValue,
    WholeGroup,
    WholePeriod,
)
