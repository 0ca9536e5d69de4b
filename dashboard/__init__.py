"""The Streamlit pages. They query and draw; citytwin.browse computes."""
