"""Running the files and modules that users name, and saying where their code failed."""
