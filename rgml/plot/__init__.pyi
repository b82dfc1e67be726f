from .classes import mixing as mixing
from .curves import convergence as convergence
from .diffusion import heat as heat
from .graphs import graph as graph
from .graphs import predictions as predictions
from .graphs import values as values
from .hypergraphs import hypergraph as hypergraph
from .style import panels as panels
