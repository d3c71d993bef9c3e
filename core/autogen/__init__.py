"""Teams from AutoGen's `dump_component()`. The file is only read: nothing that it names is loaded or run."""
