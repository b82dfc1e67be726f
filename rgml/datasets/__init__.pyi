from .fetch_sets import Dataset as Dataset
from .fetch_sets import DataUnavailable as DataUnavailable
from .fetch_sets import available as available
from .fetch_sets import fetch as fetch
from .fetch_sets import largest_component as largest_component
from .generators import block_model as block_model
from .generators import heavy_tailed as heavy_tailed
from .generators import sample_labels as sample_labels
