"""Fitting a network to the decisions of another agent."""
