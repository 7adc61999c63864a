"""Sound for a video: words as they are spoken, a voice to speak them, and one track of it all."""
