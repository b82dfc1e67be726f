from . import datasets as datasets
from . import metrics as metrics
from . import plot as plot
from .auto.classification import classify as classify
from .auto.evaluation import evaluate as evaluate
from .auto.stacking import AutoPropagation as AutoPropagation
from .dependency.kernels import kernel_dependency as kernel_dependency
from .dependency.measures import conditional_entropy as conditional_entropy
from .dependency.measures import generalized_dependency as generalized_dependency
from .dependency.measures import rough_dependency as rough_dependency
from .dependency.random_graphs import attribute_graph as attribute_graph
from .dependency.random_graphs import random_graph_dependency as random_graph_dependency
from .dependency.random_graphs import random_graph_entropy as random_graph_entropy
from .graphs.graph import Graph as Graph
from .graphs.hypergraph import Hypergraph as Hypergraph
from .graphs.random_graph import RandomGraph as RandomGraph
from .graphs.views import Views as Views
from .io.graphs import read_graph as read_graph
from .propagation.belief import LinearBeliefPropagation as LinearBeliefPropagation
from .propagation.cosine import CosinePropagation as CosinePropagation
from .propagation.harmonic import HarmonicField as HarmonicField
from .propagation.poisson import PoissonLearning as PoissonLearning
from .propagation.two_step import TwoStepPropagation as TwoStepPropagation
from .ranking.pagerank import pagerank as pagerank

__version__: str
