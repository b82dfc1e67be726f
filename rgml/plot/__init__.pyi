from .curves import convergence as convergence
from .graphs import graph as graph
from .graphs import predictions as predictions
from .graphs import values as values
from .hypergraphs import hypergraph as hypergraph
from .style import panels as panels
