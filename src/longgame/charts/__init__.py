"""Charts, each as one Vega-Lite spec that gives both the live chart and the picture."""
