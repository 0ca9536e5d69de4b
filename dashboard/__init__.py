"""Streamlit pages: they query and draw, and compute nothing. There are none yet."""
