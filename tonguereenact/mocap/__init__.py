"""The face as other programs take it: a Live Link Face file, the VMC protocol and Babble's."""
