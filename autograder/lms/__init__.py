"""The formats of learning management systems (LMSs), in both directions.

An import opens the zip (`archive`), reads its attempts (`downloads/`), gives each author a student id (`students`),
adds what the zip lacks (`groups`, `given_times`), decides what changes in each folder (`placing`, `ages`), makes
those changes together (`staging`) and records them (`ledger`).
`export/` writes grades and feedback for upload. Both directions may use a class list (`roster`, `matching`).
"""
