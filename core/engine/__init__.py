"""The log, the runner and the service that owns running chats."""
