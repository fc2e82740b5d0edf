"""The only code that imports nbgrader. That takes seconds, so import these modules only where they are needed."""
