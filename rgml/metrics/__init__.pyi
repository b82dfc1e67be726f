from .rankings import order_difference as order_difference
from .rankings import value_difference as value_difference
from .retrieval import break_even_point as break_even_point
from .retrieval import mean_reciprocal_rank as mean_reciprocal_rank
