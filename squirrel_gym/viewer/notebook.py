"""Animations in Jupyter and Colab."""

import base64
import html
import sys


def in_notebook() -> bool:
    """IPython in a terminal has no kernel, and shows no pictures."""
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


def as_html(gif: bytes, caption: str) -> str:
    """Not every notebook shows `image/gif`, but all of them show HTML."""
    data, text = base64.b64encode(gif).decode(), html.escape(caption)
    return (
        f'<div><img src="data:image/gif;base64,{data}" alt="{text}"><br><span>{text}</span></div>'
    )


def display(gif: bytes, caption: str) -> None:
    forms = {"text/html": as_html(gif, caption), "text/plain": caption}
    sys.modules["IPython.display"].display(forms, raw=True)
