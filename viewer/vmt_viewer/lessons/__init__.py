"""Painting the scenes of a lesson, for the window, a video or a storyboard."""
