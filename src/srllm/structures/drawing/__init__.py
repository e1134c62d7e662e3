"""Pictures of graphs and trees, as SVG."""
