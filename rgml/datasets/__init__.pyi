from .generators import block_model as block_model
from .generators import heavy_tailed as heavy_tailed
from .generators import sample_labels as sample_labels
