"""Finds the bitcode in a file and puts it back. Start at `locate.locate`."""
