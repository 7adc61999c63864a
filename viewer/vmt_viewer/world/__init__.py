"""Painting the world's shapes, which `vmt_view.world` lays out."""
