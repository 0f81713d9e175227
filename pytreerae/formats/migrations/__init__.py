"""The only code that knows of old files. All the rest sees a file as it would be written today.

`files` upgrades a model file or checkpoint as it is read, by the tables of `settings`. `pickles`
finds the classes that have moved; `import pytreerae` runs it, so it imports nothing heavy.
`kept_models` copies a model out of the folder where an earlier release kept it.
"""
