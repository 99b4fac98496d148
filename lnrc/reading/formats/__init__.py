"""From a file's bytes to a `Table` of records. Its content, and not its name, tells its format.

A file is unpacked (`containers`), decoded (`encoding`) and parsed. To add a format, write a module
that returns a `Table`, as `arrow` does, and list it in `opening`.
"""
