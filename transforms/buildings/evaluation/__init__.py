"""`citytwin evaluate DB floors`: tables in, `ml.floors.study`, tables out."""
