"""Agents x envs x settings x seeds: the plan, its execution, its store and its statistics."""
