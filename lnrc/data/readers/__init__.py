"""Reading pairs and word vectors as people save them. A file's content tells its format.

A file is unpacked (`containers`), decoded (`encoding`) and parsed into a `Table` of strings, in
which `columns` finds the texts and the label. To add a format, write a module that returns a
`Table`, as `arrow` does, and list it in `formats`. For a tool's export in a known format, see
`lnrc.data.layouts`.
"""
