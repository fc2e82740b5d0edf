"""Figures of many kinds, each as the code that draws it on `figure` and `axes`."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

GALLERY = {
    "points and a line": "axes.scatter(x, y, label='a'); axes.plot(x, y, 'b--'); axes.set_title('t'); axes.legend()",
    "a placed legend": "axes.plot(x, y, label='a'); axes.legend(loc='upper left', bbox_to_anchor=(1, 1))",
    "an image with a colour bar": "figure.colorbar(axes.imshow(grid), extend='both', label='c')",
    "a logarithmic mesh": "figure.colorbar(axes.pcolormesh(grid + 1, norm='log'))",
    "contours": "axes.clabel(axes.contour(grid, 3)); figure.colorbar(axes.contourf(grid, alpha=0.3))",
    "logarithmic axes": "axes.loglog(x + 1, y + 1); axes.grid()",
    "three dimensions": "axes.remove(); axes = figure.add_subplot(projection='3d'); axes.scatter(x, y, y)\n"
    "axes.plot_surface(grid, grid.T, grid, cmap='viridis')",
    "polar": "axes.remove(); figure.add_subplot(projection='polar').plot(x, y)",
    "shared axes": "axes.remove(); a, b = figure.subplots(2, sharex=True); a.plot(x, y); b.plot(3 * x, y)\n"
    "a.twinx().plot(x, -y); a.set_ylabel('a'); b.set_ylabel('b'); figure.align_labels()",
    "a tight layout": "axes.hist(y); axes.set_xlabel('x'); figure.suptitle('s'); figure.tight_layout()",
    "a constrained layout": "figure.set_layout_engine('constrained'); axes.plot(x, y); axes.set_aspect(1)",
    "subfigures": "axes.remove(); [part.subplots().plot(x, y) for part in figure.subfigures(1, 2)]",
    "named bars": "axes.bar_label(axes.bar(['a', 'b'], [1, 2], yerr=0.1, hatch='/'))",
    "named ticks": "axes.step(x, y); axes.set_yticks([0, 1], ['no', 'yes']); axes.xaxis.set_major_formatter('{x} m')",
    "dates": "axes.plot(np.arange('2020-01-01', '2020-01-09', dtype='datetime64[D]'), y)",
    "mathematics": r"axes.set_title(r'$\alpha^2$ in mm²'); axes.annotate('a', (0, 0), (0.5, 0.5), arrowprops={})",
    "statistics": "axes.boxplot(grid); axes.violinplot(grid); axes.errorbar(x, y, 0.1); axes.fill_between(x, y)",
    "a pie": "axes.pie([1, 2], labels=['a', 'b'], autopct='%d', shadow=True)",
    "arrows": "axes.quiver(grid, grid.T); axes.arrow(0, 0, 1, 1); axes.axhline(1); axes.axline((0, 0), slope=1)",
    "an inset": "axes.plot(x, y); axes.inset_axes((0.5, 0.5, 0.4, 0.4)).plot(y, x); axes.secondary_xaxis('top')",
    "a table": "axes.table([['a', 'b']]); axes.stem(x, np.ma.masked_less(y, 0.3))",
    "drawn before": "axes.imshow(grid); axes.set_title('t'); figure.canvas.draw(); axes.set_xlim(0, 9)",
    "closed": "axes.plot(x, y); plt.close(figure)",
    "pandas": "import pandas as pd; frame = pd.DataFrame({'a': x, 'b': y}); frame.plot.bar(ax=axes)\n"
    "frame.plot(ax=axes); frame.plot.scatter('a', 'b', c='b', ax=axes); frame.a.plot.hist(ax=axes)",
}


def drawn(code: str) -> Figure:
    """A small new figure of pyplot's, after some code has drawn on it. It is the only one that is open."""
    plt.close("all")
    plt.switch_backend("agg")
    figure = plt.figure(figsize=(4, 3), dpi=50)
    random = np.random.default_rng(0)
    data = {"x": np.arange(8.0), "y": random.random(8), "grid": random.random((5, 5))}
    exec(code, {"np": np, "plt": plt, "figure": figure, "axes": figure.subplots(), **data})
    return figure
