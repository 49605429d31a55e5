"""Promotions, standbys, restores, and the gaps that they may leave."""
