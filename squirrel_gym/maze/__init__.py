"""The squirrel maze itself: layouts, rules and a generator."""
