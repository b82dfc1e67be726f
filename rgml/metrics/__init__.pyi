from .rankings import order_difference as order_difference
from .rankings import value_difference as value_difference
