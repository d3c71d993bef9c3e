"""Saves the matplotlib figures that a script shows or leaves open, as there is no screen."""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

_MAX_FIGURES = 10
_PICTURES = ("", ".png", ".jpg", ".jpeg")  # matplotlib adds .png to a bare name
_CHINESE_FONTS = ("NotoSansCJK*-Regular.*", "wqy-*.tt?")


class Charts:
    """An import hook that adapts pyplot, so that a script which draws nothing does not import it."""

    def __init__(self) -> None:
        self._folder = Path.cwd()
        self._pyplot: Any = None
        self._shown: list[Any] = []
        self._saved: list[Any] = []
        # The font list is made anew in each scratch folder. So it gets matplotlib's own fonts only.
        os.environ.update(MPLBACKEND="agg", MPL_IGNORE_SYSTEM_FONTS="1")
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "matplotlib.pyplot" else None
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_adapt(module: ModuleType) -> None:
                load(module)
                self._adapt(module)

            spec.loader.exec_module = load_and_adapt  # type: ignore[method-assign]
        return spec

    def save(self) -> None:
        if self._pyplot:
            self._pyplot.show()
        unsaved = [figure for figure in self._shown if figure not in self._saved]
        paths = (self._folder / f"figure-{number}.png" for number in count(1))
        for figure in unsaved[:_MAX_FIGURES]:
            figure.savefig(next(path for path in paths if not path.exists()))

    def _adapt(self, pyplot: Any) -> None:
        self._pyplot = pyplot
        save_figure, save_current = pyplot.Figure.savefig, pyplot.savefig

        def show(*_: object, **__: object) -> None:
            self._shown += [figure for figure in map(pyplot.figure, pyplot.get_fignums()) if figure.axes]
            pyplot.close("all")

        def save_and_note(figure: Any, fname: object, **options: object) -> None:
            save_figure(figure, fname, **options)
            if isinstance(fname, str | Path):
                path = Path(fname).resolve()
                if path.parent == self._folder and path.suffix.lower() in _PICTURES:
                    self._saved.append(figure)

        def savefig(*arguments: object, **options: object) -> None:
            """Save the current figure, or the one just shown, where pyplot would save a blank page."""
            just_shown = self._shown and not pyplot.get_fignums()
            (self._shown[-1].savefig if just_shown else save_current)(*arguments, **options)

        pyplot.show, pyplot.savefig, pyplot.Figure.savefig = show, savefig, save_and_note
        _add_chinese_font(pyplot.matplotlib)


def _add_chinese_font(matplotlib: Any) -> None:
    """Add an installed Chinese font, since matplotlib's own draw such labels as boxes."""
    os.environ.pop("MPL_IGNORE_SYSTEM_FONTS", None)
    matplotlib.set_loglevel("error")  # or a font that is missing is reported for every label
    fonts = (font for pattern in _CHINESE_FONTS for font in sorted(Path("/usr/share/fonts").rglob(pattern)))
    if font := next(fonts, None):
        manager = matplotlib.font_manager.fontManager
        manager.addfont(font)
        matplotlib.rcParams["font.family"] = ["sans-serif", manager.ttflist[-1].name]
