"""Shapes, glyphs and lettering. A game's show/picture.py describes a scene; svg.py or raster.py
draws it.
"""
